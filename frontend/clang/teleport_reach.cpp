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
  ReachCheck(const Checker& checker, const clang::FunctionDecl& filter, FilterFacts& facts)
      : checker_(checker), filter_(filter), facts_(facts), sources_(filter.getASTContext().getSourceManager()) {}

  void run() {
    // A teleport can also arrive as an element.
    const std::optional<StreamTypes> types = stream_types_of(&filter_);
    facts_.sends_anywhere |= types && !Checker::teleported_type(types->input).isNull();
    walk(filter_.getBody(), Route::own_body);
    while (!callees_.empty()) {
      const auto [body, route] = callees_.pop_back_val();
      walk(body, route);
    }
  }

 private:
  /// How a piece of code is reached from the filter.
  enum class Route : std::uint8_t { own_body, filters, functions };

  void walk(const clang::Stmt* statement, Route route) {
    if (statement == nullptr) return;
    if (const auto* fallback = llvm::dyn_cast<clang::CXXDefaultArgExpr>(statement))
      return walk(fallback->getExpr(), route);
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) note_use(*expression, route);
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(statement);
    if (call != nullptr && call->getDirectCallee() != nullptr) follow(*call->getDirectCallee(), route);
    for (const clang::Stmt* child : statement->children()) walk(child, route);
  }

  void note_use(const clang::Expr& expression, Route route) {
    if (!is_other_teleport(expression, route)) return;
    const std::string name =
        route == Route::own_body && !filter_.isTemplateInstantiation() ? lasting_name(expression) : "";
    if (!name.empty()) {
      facts_.named_teleports.insert(name);
    } else if (route == Route::functions) {
      facts_.hides_filters = true;  // which may hold for just one instantiation of a library filter
    } else {
      facts_.sends_anywhere = true;
    }
  }

  void follow(const clang::FunctionDecl& callee, Route route) {
    const bool is_filter = stream_types_of(&callee).has_value();
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&callee);
    const clang::FunctionDecl* definition = nullptr;
    const bool is_known = callee.hasBody(definition) && checker_.locator().is_users(definition->getLocation());
    // Whether a header's includer has a definition should not change how the header is lowered.
    facts_.hides_filters |=
        is_filter &&
        (!is_known || (method != nullptr && method->isVirtual()) ||
         (sources_.isInMainFile(definition->getLocation()) && !sources_.isInMainFile(filter_.getLocation())));
    if (!is_known || (!is_filter && !checker_.unit().mentions_teleport) || !seen_.insert(definition).second) return;
    callees_.emplace_back(definition->getBody(),
                          is_filter && route != Route::functions ? Route::filters : Route::functions);
  }

  /// How the start of the body can name a teleport that is a member of `*this` or a global, if it is one.
  std::string lasting_name(const clang::Expr& teleport) const {
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&teleport)) {
      const bool is_own =
          llvm::isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()) && !member->hasQualifier();
      return is_own ? "this->" + member->getMemberDecl()->getNameAsString() : "";
    }
    const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(&teleport);
    const auto* const variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (variable == nullptr || !variable->getDeclContext()->isFileContext() || variable->isTemplated() ||
        variable->getTemplateSpecializationKind() != clang::TSK_Undeclared)
      return {};
    clang::PrintingPolicy policy = filter_.getASTContext().getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    std::string text = "::";
    llvm::raw_string_ostream out(text);
    variable->printQualifiedName(out, policy);
    return text;
  }

  /// Whether the expression gets a teleport from anywhere but a parameter or a local.
  static bool is_other_teleport(const clang::Expr& expression, Route route) {
    if (expression.getType().isNull() || Checker::teleported_type(expression.getType()).isNull()) return false;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&expression)) {
      const auto* const variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      return variable == nullptr || !variable->hasLocalStorage() ||
             (route == Route::functions && name->refersToEnclosingVariableOrCapture());
    }
    return llvm::isa<clang::MemberExpr, clang::CallExpr, clang::ArraySubscriptExpr, clang::UnaryOperator>(expression);
  }

  const Checker& checker_;
  const clang::FunctionDecl& filter_;
  FilterFacts& facts_;
  const clang::SourceManager& sources_;
  llvm::DenseSet<const clang::FunctionDecl*> seen_;
  llvm::SmallVector<std::pair<const clang::Stmt*, Route>> callees_;
};

}  // namespace

void note_teleport_reach(const Checker& checker, const clang::FunctionDecl& filter, FilterFacts& facts) {
  ReachCheck(checker, filter, facts).run();
}

}  // namespace sluice::frontend
