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
  ReachCheck(const clang::FunctionDecl& filter, FilterFacts& facts)
      : filter_(filter), facts_(facts), sources_(filter.getASTContext().getSourceManager()) {}

  void walk(const clang::Stmt* statement) {
    if (statement == nullptr) return;
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement))
      facts_.sends_anywhere |= is_other_teleport(*expression);
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(statement);
    if (call != nullptr && stream_types_of(call->getDirectCallee())) follow(*call->getDirectCallee());
    for (const clang::Stmt* child : statement->children()) walk(child);
  }

 private:
  void follow(const clang::FunctionDecl& callee) {
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee);
    const clang::FunctionDecl* definition = nullptr;
    // A header must be lowered the same way whether or not its includer has the definition.
    const bool is_known =
        callee.hasBody(definition) && (method == nullptr || !method->isVirtual()) &&
        (!sources_.isInMainFile(definition->getLocation()) || sources_.isInMainFile(filter_.getLocation()));
    facts_.hides_filters |= !is_known;
    if (is_known && seen_.insert(definition).second) walk(definition->getBody());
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
  FilterFacts& facts_;
  const clang::SourceManager& sources_;
  llvm::DenseSet<const clang::FunctionDecl*> seen_;
};

}  // namespace

void note_teleport_reach(const clang::FunctionDecl& filter, FilterFacts& facts) {
  ReachCheck(filter, facts).walk(filter.getBody());
}

}  // namespace sluice::frontend
