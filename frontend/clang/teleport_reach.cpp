// Which teleports a filter can send to. The runtime sees those among its arguments; for any other it has to
// assume that the filter sends to all, so this says when it must.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/clang/checker.hpp"

namespace sluice::frontend {
namespace {

class ReachCheck {
 public:
  explicit ReachCheck(const clang::FunctionDecl& filter)
      : filter_(filter), sources_(filter.getASTContext().getSourceManager()) {}

  bool reaches_others(const clang::FunctionDecl& filter) {
    const clang::FunctionDecl* definition = nullptr;
    if (!filter.hasBody(definition)) return true;
    // A header must be lowered the same way whether or not its includer has the definition.
    if (sources_.isInMainFile(definition->getLocation()) && !sources_.isInMainFile(filter_.getLocation())) return true;
    return seen_.insert(definition).second && reaches_others(definition->getBody());
  }

 private:
  bool reaches_others(const clang::Stmt* statement) {
    if (statement == nullptr) return false;
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement);
        expression != nullptr && is_other_teleport(*expression)) {
      return true;
    }
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
        call != nullptr && stream_types_of(call->getDirectCallee())) {
      const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(call->getDirectCallee());
      if ((method != nullptr && method->isVirtual()) || reaches_others(*call->getDirectCallee())) return true;
    }
    return llvm::any_of(statement->children(), [&](const clang::Stmt* child) { return reaches_others(child); });
  }

  /// Whether the expression gets a teleport from anywhere but a parameter or a local.
  static bool is_other_teleport(const clang::Expr& expression) {
    if (expression.getType().isNull() || Checker::teleported_type(expression.getType()).isNull()) return false;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&expression)) {
      const auto* const variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      return variable == nullptr || !variable->hasLocalStorage();
    }
    return llvm::isa<clang::MemberExpr, clang::CallExpr, clang::ArraySubscriptExpr, clang::UnaryOperator>(expression);
  }

  const clang::FunctionDecl& filter_;
  const clang::SourceManager& sources_;
  llvm::DenseSet<const clang::FunctionDecl*> seen_;
};

}  // namespace

bool reaches_other_teleports(const clang::FunctionDecl& filter) { return ReachCheck(filter).reaches_others(filter); }

}  // namespace sluice::frontend
