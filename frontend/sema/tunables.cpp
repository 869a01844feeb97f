// What the names and ranges of tuning parameters need from Clang.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/sema/checker.hpp"

namespace sluice::frontend {
namespace {

/// Its value if that is constant, or else its text.
std::string spell_argument(const Checker& checker, const clang::Expr& argument) {
  const clang::Expr* written = argument.IgnoreUnlessSpelledInSource();
  if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(written)) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
    if (variable != nullptr && variable->isConstexpr() && variable->hasInit())
      written = variable->getInit()->IgnoreUnlessSpelledInSource();
  }
  if (const auto* literal = llvm::dyn_cast<clang::StringLiteral>(written)) return literal->getBytes().str();
  clang::Expr::EvalResult value;
  if (!argument.isValueDependent() && argument.EvaluateAsInt(value, checker.context()))
    return std::to_string(value.Val.getInt().getExtValue());
  const Spot spot = checker.locator().spot(argument.getBeginLoc());
  return spot ? '(' + spot.file->syntax.spell(checker.place(argument).range) + ')' : "(unknown)";
}

}  // namespace

std::string scope_name(const clang::FunctionDecl& function) {
  std::string name;
  for (const clang::DeclContext* scope = &function; scope != nullptr; scope = scope->getParent()) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(scope);
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(scope);
    const auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(scope);
    if (record != nullptr && record->isLambda() && !record->getParent()->isFunctionOrMethod())
      named = llvm::dyn_cast_or_null<clang::NamedDecl>(record->getLambdaContextDecl());
    if (named == nullptr || scope->isInlineNamespace() || (method != nullptr && method->getParent()->isLambda()))
      continue;
    std::string part = named->getDeclName().getAsString();
    if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(named)) part = part.substr(0, part.find('<'));
    if (!part.empty()) name.insert(0, name.empty() ? part : part + "::");
  }
  return name.empty() ? "lambda" : name;
}

void note_tunable(const Checker& checker, const clang::CXXConstructExpr& construction) {
  constexpr unsigned parameters = 5;
  if (construction.getNumArgs() != parameters || construction.containsErrors() ||
      construction.getConstructor()->getParent()->getQualifiedNameAsString() != "sluice::Tunable") {
    return;
  }
  const auto argument = [&](unsigned index) { return spell_argument(checker, *construction.getArg(index)); };
  if (const Spot spot = checker.locator().spot(construction.getLocation()))
    spot.file->facts.tunables.try_emplace(
        spot.offset, OwnParameter{argument(0), argument(1), argument(2), argument(3), argument(4)});
}

}  // namespace sluice::frontend
