#include "analysis/extract/exits.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

namespace sluice::analysis {
namespace {

using llvm::dyn_cast;

bool is_nothrow(const clang::FunctionDecl& function) {
  const auto* const signature = function.getType()->getAs<clang::FunctionProtoType>();
  return signature != nullptr && !clang::isUnresolvedExceptionSpec(signature->getExceptionSpecType()) &&
         signature->isNothrow();
}

/// These return twice or not at all, or call back, with no attribute that says so.
bool is_irregular(const clang::FunctionDecl& function) {
  const llvm::StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  const auto is_callback = [](const clang::ParmVarDecl* each) { return each->getType()->isFunctionPointerType(); };
  return function.isExternC() &&
         (name.contains("setjmp") || name.contains("fork") || name.starts_with("exec") || name.ends_with("context") ||
          name.starts_with("error") || llvm::any_of(function.parameters(), is_callback));
}

}  // namespace

bool destructor_may_throw(clang::QualType type) {
  const clang::CXXRecordDecl* const record =
      type.isNull() ? nullptr : type.getNonReferenceType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const clang::CXXDestructorDecl* const destructor =
      record != nullptr && record->hasDefinition() ? record->getDestructor() : nullptr;
  return destructor != nullptr && !destructor->isTrivial() &&
         !clang::isUnresolvedExceptionSpec(destructor->getExceptionSpecType()) && !is_nothrow(*destructor);
}

bool has_conditionals(const frontend::Place& code) {
  if (code.file == nullptr) return false;
  return llvm::any_of(llvm::split(code.file->text(code.range), '\n'), [](llvm::StringRef line) {
    line = line.ltrim();
    return line.consume_front("#") && line.ltrim().starts_with("if");
  });
}

bool Exits::may_leave(const clang::Stmt* code) {
  const bool result = scan(code);
  // A function on a cycle may have been passed over before the way out was found.
  if (!result) llvm::for_each(seen_, [&](const clang::FunctionDecl* each) { known_[each] = false; });
  seen_.clear();
  return result;
}

bool Exits::scan(const clang::Stmt* code) {
  if (code == nullptr) return false;
  const auto scan_each = [this](const clang::Stmt* each) { return scan(each); };
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(code)) return llvm::any_of(lambda->capture_inits(), scan_each);
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(code)) return scan(argument->getExpr());
  if (const auto* initialiser = dyn_cast<clang::CXXDefaultInitExpr>(code)) return scan(initialiser->getExpr());
  const auto* const expression = dyn_cast<clang::Expr>(code);
  if ((expression != nullptr && expression->isTypeDependent()) || checker_.as_marked(code) ||
      llvm::isa<clang::CXXThrowExpr, clang::CXXNewExpr, clang::CXXDynamicCastExpr, clang::CXXTypeidExpr,
                clang::CoroutineSuspendExpr, clang::CXXInheritedCtorInitExpr>(code))
    return true;
  if (llvm::isa<clang::CXXBindTemporaryExpr>(code) && destructor_may_throw(expression->getType())) return true;
  if (const auto* deletion = dyn_cast<clang::CXXDeleteExpr>(code);
      deletion && destructor_may_throw(deletion->getDestroyedType()))
    return true;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(code)) {
    const auto is_open = [](const clang::Decl* each) {
      const auto* const variable = dyn_cast<clang::VarDecl>(each);
      return variable != nullptr &&
             (variable->getType()->isDependentType() || destructor_may_throw(variable->getType()));
    };
    if (llvm::any_of(declarations->decls(), is_open)) return true;
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(code); call != nullptr && scan_call(call->getDirectCallee()))
    return true;
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(code); made != nullptr && scan_call(made->getConstructor()))
    return true;
  return llvm::any_of(code->children(), scan_each);
}

bool Exits::scan_call(const clang::FunctionDecl* callee) {
  if (callee == nullptr || callee->isNoReturn() || is_irregular(*callee) || frontend::stream_types_of(callee))
    return true;
  const bool is_librarys = !checker_.locator().is_users(callee->getLocation()) || callee->getBuiltinID() != 0;
  if (callee->isTrivial() ||
      (is_librarys && ((callee->getBuiltinID() != 0 && callee->isExternC()) || is_nothrow(*callee))))
    return false;
  const auto* const method = dyn_cast<clang::CXXMethodDecl>(callee);
  const clang::FunctionDecl* definition = nullptr;
  if ((method != nullptr && method->isVirtual()) || !callee->hasBody(definition)) return true;
  if (const auto known = known_.find(definition); known != known_.end()) return known->second;
  if (!seen_.insert(definition).second) return false;
  if (!is_librarys && has_conditionals(checker_.place(*definition->getBody()))) return known_[definition] = true;
  bool leaves = scan(definition->getBody());
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
    for (const clang::CXXCtorInitializer* each : constructor->inits()) leaves = leaves || scan(each->getInit());
  }
  if (leaves) known_[definition] = true;
  return leaves;
}

}  // namespace sluice::analysis
