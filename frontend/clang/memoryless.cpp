// A fact that must be certain, since the runtime switches alternatives on it. When unsure, the answer is no.
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "frontend/clang/checker.hpp"

namespace sluice::frontend {
namespace {

bool is_known_function(const clang::FunctionDecl* function) {
  if (function == nullptr) return false;
  if (function->isTrivial() || function->getQualifiedNameAsString().starts_with("sluice::view::")) return true;
  return function->isConstexpr() && function->getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace();
}

class MemoryCheck {
 public:
  /// Whether a statement writes only the variables that it declares, and calls nothing that could do more.
  bool is_self_contained(const clang::Stmt* statement) {
    if (statement == nullptr) return true;
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      if (!llvm::all_of(declarations->decls(), [&](const clang::Decl* each) { return declare(each); })) return false;
    } else if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) {
      if (reads_a_number(*expression)) return true;
      if (!is_harmless(*expression)) return false;
    }
    return llvm::all_of(statement->children(), [&](const clang::Stmt* child) { return is_self_contained(child); });
  }

  bool declare(const clang::Decl* declaration) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    locals_.insert(declaration);
    return variable == nullptr || variable->hasLocalStorage();
  }

 private:
  static bool reads_a_number(const clang::Expr& expression) {
    const auto* const read = llvm::dyn_cast<clang::ImplicitCastExpr>(&expression);
    if (read == nullptr || read->getCastKind() != clang::CK_LValueToRValue || !read->getType()->isArithmeticType())
      return false;
    const clang::Expr* source = read->getSubExpr()->IgnoreParens();
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(source))
      source = member->getBase()->IgnoreParenImpCasts();
    return llvm::isa<clang::DeclRefExpr, clang::CXXThisExpr>(source);
  }

  bool is_harmless(const clang::Expr& expression) const {
    if (expression.isInstantiationDependent() || llvm::isa<clang::CXXThisExpr, clang::LambdaExpr>(expression))
      return false;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&expression)) {
      return !llvm::isa<clang::VarDecl>(name->getDecl()) || locals_.contains(name->getDecl());
    }
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&expression))
      return is_known_function(call->getDirectCallee());
    const auto* const construction = llvm::dyn_cast<clang::CXXConstructExpr>(&expression);
    return construction == nullptr || is_known_function(construction->getConstructor());
  }

  llvm::DenseSet<const clang::Decl*> locals_;
};

}  // namespace

bool is_memoryless(const clang::FunctionDecl& filter, const clang::Stmt& work_loop) {
  // The view puts a mark and two aliases before the user's own statements.
  constexpr unsigned view_statements = 3;
  const auto& body = llvm::cast<clang::CompoundStmt>(*filter.getBody());
  if (filter.isTemplated() || body.size() != view_statements + 1) return false;
  const auto& loop = llvm::cast<clang::CXXForRangeStmt>(work_loop);
  MemoryCheck check;
  return check.declare(loop.getLoopVariable()) && check.is_self_contained(loop.getBody());
}

}  // namespace sluice::frontend
