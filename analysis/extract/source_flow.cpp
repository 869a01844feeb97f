// Follows the statements of each function, and cuts them into blocks.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/ADT/IntEqClasses.h>

#include "analysis/extract/definitions.hpp"
#include "analysis/extract/exits.hpp"
#include "analysis/extract/extract.hpp"
#include "analysis/extract/probe_places.hpp"
#include "analysis/model/unit.hpp"

namespace sluice::analysis {
namespace {

using Slot = Probe::Kind;
using llvm::dyn_cast;

class FlowTracer {
 public:
  FlowTracer(const frontend::Checker& checker, Exits& exits, const frontend::UnitFile& file, SourceFunction& result)
      : checker_(checker), exits_(exits), places_(checker, file, result.place.range), result_(result) {}

  /// Leaves the result without blocks if the body has no place for a first probe.
  void trace(const clang::Stmt* body) {
    if (const auto* coroutine = dyn_cast<clang::CoroutineBodyStmt>(body)) body = coroutine->getBody();
    const auto* const guarded = dyn_cast<clang::CXXTryStmt>(body);
    begin(places_.inside(guarded != nullptr ? guarded->getTryBlock() : body));
    if (open_ == none) return;
    walk(body, Slot::statement);
    jump_to(outside);
    for (const auto& [label, junction] : labels_) {
      if (has_hidden_jumps_) same_.join(junction, outside);
    }
    if (has_hidden_exits_ || has_conditionals(result_.place)) {
      for (Index junction = 0; junction < junctions_; ++junction) same_.join(junction, outside);
    }
    same_.compress();
    result_.junctions = same_.getNumClasses();
    for (SourceBlock& block : result_.blocks) block = {same_[block.from], same_[block.to], block.probe, block.pieces};
  }

 private:
  static constexpr Index outside = SourceFunction::outside;

  struct Targets {
    Index of_break = outside;
    Index of_continue = outside;
    Index of_case = outside;
  };

  // The walk is either in the block `open_`, or at the junction `at_`.
  Index new_junction() { return same_.grow(junctions_ + 1), junctions_++; }

  Index close() {
    if (open_ != none) at_ = result_.blocks[std::exchange(open_, none)].to = new_junction();
    return at_;
  }

  void begin(const std::optional<Probe>& probe) {
    if (open_ != none || !probe) return;
    open_ = size_of(result_.blocks);
    result_.blocks.push_back({at_, none, *probe, {}});
  }

  void merge_with(Index junction) { same_.join(close(), junction); }

  void jump_to(Index junction) {
    merge_with(junction);
    at_ = new_junction();
  }

  Index junction_of(const clang::LabelDecl* label) {
    const auto [entry, is_new] = labels_.try_emplace(label);
    return is_new ? entry->second = new_junction() : entry->second;
  }

  void add_piece(Index block, clang::SourceRange code) {
    const frontend::Range range = places_.text_of(code);
    if (block != none && !range.empty()) result_.blocks[block].pieces.push_back(range);
  }

  /// Code that runs straight through, but for its conditional operands.
  void evaluate(const clang::Stmt* code) {
    if (code == nullptr) return;
    add_piece(open_, code->getSourceRange());
    find_operands(code);
    if (exits_.may_leave(code)) merge_with(outside);
  }

  /// Such an operand has a counter of its own, since the order of evaluation around it is not known.
  void add_operand(const std::optional<Probe>& probe, const clang::Expr& operand) {
    if (!probe || !operands_.emplace(probe->range, probe->kind).second) return;
    result_.blocks.push_back({outside, outside, *probe, {}});
    add_piece(size_of(result_.blocks) - 1, operand.getSourceRange());
  }

  bool is_constant(const clang::Expr& condition) const {
    return !condition.isValueDependent() && condition.isEvaluatable(checker_.context());
  }

  void find_operands(const clang::Stmt* code) {
    if (code == nullptr || llvm::isa<clang::LambdaExpr, clang::ConstantExpr, clang::UnaryExprOrTypeTraitExpr,
                                     clang::CXXNoexceptExpr, clang::CXXTypeidExpr>(code))
      return;
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(code)) {
      const auto* const variable = dyn_cast<clang::VarDecl>(*declarations->decl_begin());
      if (variable == nullptr || variable->isConstexpr()) return;
      has_hidden_exits_ |= destructor_may_throw(variable->getType());
    }
    if (llvm::isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt, clang::LabelStmt,
                  clang::AsmStmt>(code))
      allow_any_jump();
    const auto* const choice = dyn_cast<clang::ConditionalOperator>(code);
    if (choice != nullptr && !is_constant(*choice->getCond()) && !choice->getCond()->getType()->isVectorType()) {
      add_operand(places_.around(choice->getCond(), Slot::when_true), *choice->getTrueExpr());
      add_operand(places_.around(choice->getCond(), Slot::when_false), *choice->getFalseExpr());
    }
    const auto* const logic = dyn_cast<clang::BinaryOperator>(code);
    if (logic != nullptr && logic->isLogicalOp() && !is_constant(*logic))
      add_operand(places_.around(logic->getRHS(), Slot::evaluation), *logic->getRHS());
    for (const clang::Stmt* child : code->children()) find_operands(child);
  }

  /// For a jump from the middle of something, such as a statement expression.
  void allow_any_jump() {
    has_hidden_jumps_ = true;
    for (const Index junction : {close(), targets_.of_break, targets_.of_continue}) same_.join(junction, outside);
  }

  void walk(const clang::Stmt* code, Slot slot) {
    if (code == nullptr || llvm::isa<clang::NullStmt>(code)) return;
    const std::optional<frontend::Marked> marked = checker_.as_marked(code);
    const auto* const list = dyn_cast<clang::CompoundStmt>(code);
    if (marked && marked->kind != frontend::Mark::filter) {
      begin(places_.before(*code, slot));
      evaluate(code);
    } else if (list != nullptr && places_.is_inserted(list->getLBracLoc())) {  // `synchronized`
      begin(places_.before(*code, slot));
      evaluate(list->body_front());
      walk(list->body_back(), Slot::substatement);
    } else if (list != nullptr) {
      for (const clang::Stmt* each : list->body()) walk(each, Slot::statement);
    } else if (!walk_label(*code, slot) && !walk_loop(*code, slot) && !walk_choice(*code, slot)) {
      walk_simple(*code, slot);
    }
  }

  void walk_simple(const clang::Stmt& code, Slot slot) {
    if (places_.is_inserted(code.getBeginLoc())) return;
    begin(places_.before(code, slot));
    const std::optional<Index> target = target_of(code);
    if (!target) return evaluate(&code);
    add_piece(open_, code.getSourceRange());
    for (const clang::Stmt* operand : code.children()) find_operands(operand);
    jump_to(*target);
  }

  std::optional<Index> target_of(const clang::Stmt& code) {
    if (llvm::isa<clang::BreakStmt>(code)) return targets_.of_break;
    if (llvm::isa<clang::ContinueStmt>(code)) return targets_.of_continue;
    if (const auto* jump = dyn_cast<clang::GotoStmt>(&code)) return junction_of(jump->getLabel());
    has_hidden_jumps_ |= llvm::isa<clang::IndirectGotoStmt>(code);
    if (llvm::isa<clang::ReturnStmt, clang::CoreturnStmt, clang::IndirectGotoStmt>(code)) return outside;
    return std::nullopt;
  }

  bool walk_label(const clang::Stmt& code, Slot slot) {
    if (const auto* label = dyn_cast<clang::LabelStmt>(&code)) {
      merge_with(junction_of(label->getDecl()));
      walk(label->getSubStmt(), slot);
    } else if (const auto* entry = dyn_cast<clang::SwitchCase>(&code)) {
      merge_with(targets_.of_case);
      walk(entry->getSubStmt(), slot);
    } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(&code)) {
      walk(attributed->getSubStmt(), slot);
    } else {
      return false;
    }
    return true;
  }

  bool walk_choice(const clang::Stmt& code, Slot slot) {
    if (const auto* choice = dyn_cast<clang::IfStmt>(&code)) {
      begin(places_.before(code, slot));
      walk_if(*choice);
    } else if (const auto* selection = dyn_cast<clang::SwitchStmt>(&code)) {
      begin(places_.before(code, slot));
      walk_switch(*selection);
    } else if (const auto* guarded = dyn_cast<clang::CXXTryStmt>(&code)) {
      walk(guarded->getTryBlock(), slot);
      const Index after = close();
      for (const clang::Stmt* handler : llvm::drop_begin(guarded->children())) {
        at_ = outside;
        walk(llvm::cast<clang::CXXCatchStmt>(handler)->getHandlerBlock(), slot);
        merge_with(after);
      }
    } else {
      return false;
    }
    return true;
  }

  template <class Statement>
  void evaluate_head(const Statement& code, bool is_at_run_time) {
    add_piece(open_, {code.getBeginLoc(), code.getRParenLoc()});
    evaluate(code.getInit());
    evaluate(code.getConditionVariableDeclStmt());
    if (is_at_run_time) evaluate(code.getCond());
  }

  void walk_if(const clang::IfStmt& code) {
    evaluate_head(code, !code.isConstexpr());
    const Index fork = close();
    walk(code.getThen(), Slot::substatement);
    const Index after = close();
    at_ = fork;
    if (code.getElse() == nullptr && !code.isConstexpr() && code.getConditionVariable() == nullptr)
      begin(places_.around(code.getCond(), Slot::when_false));
    walk(code.getElse(), Slot::substatement);
    merge_with(after);
  }

  void walk_switch(const clang::SwitchStmt& code) {
    evaluate_head(code, true);
    const Targets outer = std::exchange(targets_, {new_junction(), targets_.of_continue, close()});
    const clang::SwitchCase* entry = code.getSwitchCaseList();
    while (entry != nullptr && !llvm::isa<clang::DefaultStmt>(entry)) entry = entry->getNextSwitchCase();
    jump_to(entry != nullptr ? targets_.of_case : targets_.of_break);
    walk(code.getBody(), Slot::substatement);
    merge_with(std::exchange(targets_, outer).of_break);
  }

  bool walk_loop(const clang::Stmt& code, Slot slot) {
    if (const auto* counted = dyn_cast<clang::ForStmt>(&code)) {
      if (counted->getInit() != nullptr) begin(places_.before(code, slot));
      evaluate(counted->getInit());
      const Index head = close();
      const Index after = test(counted->getConditionVariableDeclStmt(), counted->getCond());
      walk_body(counted->getBody(), after);
      begin(places_.around(counted->getInc(), Slot::evaluation));
      evaluate(counted->getInc());
      return end_loop(head, after);
    }
    if (const auto* loop = dyn_cast<clang::WhileStmt>(&code)) {
      const Index head = close();
      const Index after = test(loop->getConditionVariableDeclStmt(), loop->getCond());
      walk_body(loop->getBody(), after);
      return end_loop(head, after);
    }
    if (const auto* loop = dyn_cast<clang::DoStmt>(&code)) {
      if (code.getBeginLoc().isMacroID()) begin(places_.before(code, slot)), add_piece(open_, code.getSourceRange());
      const Index head = close();
      const Index after = new_junction();
      walk_body(loop->getBody(), after);
      same_.join(after, test(nullptr, loop->getCond()));
      return end_loop(head, after);
    }
    if (const auto* shared = dyn_cast<clang::OMPLoopBasedDirective>(&code)) return walk_shared_loops(*shared), true;
    const auto* const loop = dyn_cast<clang::CXXForRangeStmt>(&code);
    if (loop != nullptr) walk_range(*loop, slot);
    return loop != nullptr;
  }

  /// OpenMP fixes the form of their heads.
  void walk_shared_loops(const clang::OMPLoopBasedDirective& directive) {
    const clang::Stmt* body = directive.getRawStmt();
    for (unsigned depth = 0; depth < directive.getLoopsNumber() && body != nullptr; ++depth) {
      const auto* const loop = dyn_cast<clang::ForStmt>(body->IgnoreContainers());
      body = loop != nullptr ? loop->getBody() : nullptr;
    }
    merge_with(outside);
    walk_body(body, outside);
    merge_with(outside);
  }

  void walk_range(const clang::CXXForRangeStmt& loop, Slot slot) {
    const bool is_work = places_.is_inserted(loop.getForLoc());
    if (!is_work) {
      begin(places_.before(loop, slot));
      evaluate(loop.getInit());
      evaluate(loop.getRangeInit());
    }
    const auto may_leave = [&](const clang::Stmt* part) { return part != loop.getBody() && exits_.may_leave(part); };
    if (is_work || llvm::any_of(loop.children(), may_leave)) merge_with(outside);
    const Index head = close();
    if (is_work) begin(places_.inside(loop.getBody()));
    if (is_work && open_ != none) result_.unit = open_;
    walk_body(loop.getBody(), head);
    end_loop(head, head);
  }

  /// Returns the junction at which the loop is left.
  Index test(const clang::DeclStmt* variable, const clang::Expr* condition) {
    bool holds = true;
    if (condition == nullptr ||
        (is_constant(*condition) && condition->EvaluateAsBooleanCondition(holds, checker_.context())))
      return holds ? new_junction() : close();
    if (variable == nullptr) begin(places_.around(condition, Slot::evaluation));
    evaluate(variable);
    evaluate(condition);
    return close();
  }

  void walk_body(const clang::Stmt* body, Index after) {
    const Targets outer = std::exchange(targets_, {after, new_junction(), targets_.of_case});
    walk(body, Slot::substatement);
    merge_with(std::exchange(targets_, outer).of_continue);
  }

  bool end_loop(Index head, Index after) {
    merge_with(head);
    at_ = after;
    return true;
  }

  const frontend::Checker& checker_;
  Exits& exits_;
  ProbePlaces places_;
  SourceFunction& result_;
  Index junctions_ = 1;
  llvm::IntEqClasses same_{1};
  Index at_ = outside;
  Index open_ = none;
  Targets targets_;
  llvm::DenseMap<const clang::LabelDecl*, Index> labels_;
  std::set<std::pair<frontend::Range, Slot>> operands_;  // the AST may show one twice
  bool has_hidden_jumps_ = false;
  bool has_hidden_exits_ = false;  // so that every block needs a counter
};

}  // namespace

std::vector<SourceFunction> trace_functions(const frontend::Checker& checked) {
  Exits exits(checked);
  std::vector<SourceFunction> functions;
  for_each_definition(checked, [&](const clang::FunctionDecl& function) {
    const frontend::UnitFile& file = *checked.locator().spot(function.getLocation()).file;
    const frontend::Place place = checked.locator().place({function.getLocation(), function.getBody()->getEndLoc()});
    SourceFunction traced{display_name(function), file.real_path, place, 1, {}, 0};
    FlowTracer(checked, exits, file, traced).trace(function.getBody());
    if (!traced.blocks.empty()) functions.push_back(std::move(traced));
  });
  return functions;
}

}  // namespace sluice::analysis
