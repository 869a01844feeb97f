#include "analysis/cost/frequency.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CheckedArithmetic.h>

#include <cmath>

namespace sluice::analysis {
namespace {

// The chance that the branch in question is taken.
constexpr double pointers_are_equal = 0.40;
constexpr double integer_test_holds = 0.16;
constexpr double way_to_return = 0.28;
constexpr double way_to_throw = 0.22;

/// Bounds a search through operands or blocks.
constexpr int farthest = 8;

std::optional<std::int64_t> fold(Op op, std::int64_t left, std::int64_t right) {
  switch (op) {
    case Op::add: return llvm::checkedAdd(left, right);
    case Op::subtract: return llvm::checkedSub(left, right);
    case Op::multiply: return llvm::checkedMul(left, right);
    case Op::divide: return right > 0 ? std::optional(left / right) : std::nullopt;
    case Op::remainder: return right > 0 ? std::optional(left % right) : std::nullopt;
    case Op::less: return left < right ? 1 : 0;
    default: return left == right ? 1 : 0;
  }
}

ValueId without_aliases(const Function& function, ValueId value) {
  while (function.code[value].op == Op::alias) value = function.code[value].operands[0];
  return value;
}

std::optional<std::int64_t> number_of(const Function& function, const Arguments& arguments, ValueId value, int depth) {
  const Instruction& made = function.code[without_aliases(function, value)];
  if (made.op == Op::constant) return made.number;
  if (made.op == Op::parameter)
    return std::cmp_less(made.number, arguments.size()) ? arguments[made.number] : std::nullopt;
  if (made.op < Op::add || made.op > Op::equal || depth == farthest) return std::nullopt;
  const auto left = number_of(function, arguments, made.operands[0], depth + 1);
  const auto right = left ? number_of(function, arguments, made.operands[1], depth + 1) : std::nullopt;
  return left && right ? fold(made.op, *left, *right) : std::nullopt;
}

class Predictor {
 public:
  Predictor(const Function& function, const ControlFlow& flow, const Arguments& arguments)
      : function_(function), flow_(flow), arguments_(arguments) {}

  llvm::SmallVector<double, 2> odds_of(BlockId block) const {
    const std::size_t count = function_.blocks[block].successors.size();
    llvm::SmallVector<double, 2> even(count, 1 / std::max(1.0, static_cast<double>(count)));
    if (count != 2) return even;
    const double first = first_of_two(block);
    return {first, 1 - first};
  }

 private:
  /// A condition without the negations around it.
  struct Test {
    const Instruction* made;
    bool is_negated = false;
  };

  const Instruction& at(ValueId value) const { return function_.code[without_aliases(function_, value)]; }
  std::optional<std::int64_t> number(ValueId value) const { return known_number(function_, arguments_, value); }

  double first_of_two(BlockId block) const {
    const Instruction& branch = flow_.terminator(block);
    const auto& successors = function_.blocks[block].successors;
    const BlockId loop = flow_.loop_of(block);
    const auto stays = [&](BlockId next) { return loop != none && flow_.is_in_loop(next, loop); };
    const bool may_leave = stays(successors[0]) != stays(successors[1]);
    const auto for_first = [&](double to_stay) { return stays(successors[0]) ? to_stay : 1 - to_stay; };

    // With no condition it is a model's loop, or the second way is for an exception or for later calls.
    if (branch.operands.empty() && block == loop && may_leave) return for_first(loop_odds);
    if (branch.operands.empty()) return initialises(successors[0]) ? 0 : 1;
    if (const auto known = number(branch.operands[0])) return *known != 0 ? 1 : 0;
    if (at(branch.operands[0]).op == Op::next) return 1;
    const Test test = test_of(branch.operands[0]);
    if (may_leave && (block == loop || llvm::is_contained(successors, loop))) {
      const std::optional<double> rounds = count_rounds(*test.made, loop);
      return for_first(rounds ? *rounds / (*rounds + 1) : loop_odds);
    }

    double odds = test.is_negated ? 1 - odds_of_test(*test.made) : odds_of_test(*test.made);
    const bool leaves_work = loop != none && flow_.work() != none && loop == flow_.block_of(flow_.work());
    if (may_leave && !leaves_work) odds = combine_odds(odds, for_first(loop_odds));
    for (const auto& [end, chance] : {std::pair(Op::leave, way_to_return), std::pair(Op::raise, way_to_throw)}) {
      const bool first_does = leads_straight_to(successors[0], end);
      if (first_does != leads_straight_to(successors[1], end) && !ends_anyway(successors[first_does ? 1 : 0], end))
        odds = combine_odds(odds, first_does ? chance : 1 - chance);
    }
    return odds;
  }

  bool initialises(BlockId block) const {
    const Block& range = function_.blocks[block];
    return llvm::any_of(ids_between(range.begin, range.end), [&](ValueId id) { return at(id).has(Flag::initialiser); });
  }

  Test test_of(ValueId condition) const {
    Test test{&at(condition)};
    while (test.made->op == Op::equal && number(test.made->operands[1]) == 0) {
      const Instruction& inner = at(test.made->operands[0]);
      if (inner.op != Op::equal && inner.op != Op::less) break;
      test = {&inner, !test.is_negated};
    }
    return test;
  }

  bool is_pointer(ValueId value) const {
    const Instruction* made = &at(value);
    if (made->op == Op::phi) made = &at(made->operands.back());
    return made->has(Flag::pointer) || (made->op >= Op::local && made->op <= Op::elements);
  }

  double odds_of_test(const Instruction& test) const {
    if (test.op != Op::equal && test.op != Op::less) return 0.5;
    const auto left = number(test.operands[0]);
    const auto right = number(test.operands[1]);
    if (test.op == Op::less && right == 0) return integer_test_holds;
    if (test.op == Op::less) return left == 0 ? 1 - integer_test_holds : 0.5;
    if (is_pointer(test.operands[0]) || is_pointer(test.operands[1])) return pointers_are_equal;
    return left || right ? integer_test_holds : 0.5;
  }

  bool leads_straight_to(BlockId block, Op end) const {
    for (int steps = 0; steps < farthest && flow_.terminator(block).op == Op::jump; ++steps)
      block = function_.blocks[block].successors[0];
    return flow_.terminator(block).op == end;
  }

  /// A return is no sign if the other way only throws.
  bool ends_anyway(BlockId other, Op end) const { return end == Op::leave && leads_straight_to(other, Op::raise); }

  /// For a test of a counter that goes from one constant to another in constant steps.
  std::optional<double> count_rounds(const Instruction& test, BlockId loop) const {
    if (test.op != Op::equal && test.op != Op::less) return std::nullopt;
    for (const std::size_t side : {0U, 1U}) {
      const ValueId counter = without_aliases(function_, test.operands[side]);
      const Instruction& phi = function_.code[counter];
      if (phi.op != Op::phi || flow_.block_of(counter) != loop || phi.operands.size() != 2) continue;
      const Instruction& step = at(phi.operands[1]);
      if (step.op != Op::add && step.op != Op::subtract) continue;
      const auto first = number(phi.operands[0]);
      const auto last = number(test.operands[1 - side]);
      const auto stride =
          without_aliases(function_, step.operands[0]) == counter ? number(step.operands[1]) : std::nullopt;
      if (!first || !last || stride.value_or(0) == 0) continue;
      const double distance = static_cast<double>(*last) - static_cast<double>(*first);
      const double rounds = distance / static_cast<double>(stride.value_or(1)) * (step.op == Op::add ? 1 : -1);
      return std::max(0.0, std::ceil(rounds));
    }
    return std::nullopt;
  }

  const Function& function_;
  const ControlFlow& flow_;
  const Arguments& arguments_;
};

}  // namespace

std::optional<std::int64_t> known_number(const Function& function, const Arguments& arguments, ValueId value) {
  return number_of(function, arguments, value, 0);
}

double combine_odds(double first, double second) {
  const double agreement = first * second;
  return agreement / (agreement + ((1 - first) * (1 - second)));
}

BranchOdds estimate_branches(const Function& function, const ControlFlow& flow, const Arguments& arguments) {
  const Predictor predictor(function, flow, arguments);
  BranchOdds odds;
  for (const BlockId block : function.blocks.ids()) odds.push_back(predictor.odds_of(block));
  return odds;
}

// Inner loops come later in reverse postorder, so going backwards finds how often each is repeated before the loop
// around it needs that. The last pass is from the entry.
std::vector<double> block_frequencies(const Function& function, const ControlFlow& flow, const BranchOdds& odds) {
  constexpr double almost_endless = 1 - 1e-9;
  const Index count = size_of(function.blocks);
  const BlockId work = flow.work() != none ? flow.block_of(flow.work()) : none;
  std::vector<double> returning(count);  // for a loop's header, the chance that a run leads to another
  std::vector<double> frequencies;
  for (const BlockId head : llvm::reverse(function.blocks.ids())) {
    if (head != entry_block && (flow.loop_of(head) != head || head == work)) continue;
    frequencies.assign(count, 0);
    frequencies[head] = 1;
    double back = 0;
    for (const BlockId block : function.blocks.ids_from(head)) {
      if (block == work) frequencies[block] = 1;
      if (frequencies[block] == 0 || (head != entry_block && !flow.is_in_loop(block, head))) continue;
      frequencies[block] /= 1 - returning[block];
      for (const auto& [next, chance] : llvm::zip(function.blocks[block].successors, odds[block])) {
        if (next == head) back += frequencies[block] * chance;
        if (next > block) frequencies[next] += frequencies[block] * chance;
      }
    }
    returning[head] = back < almost_endless ? back : loop_odds;
  }
  return frequencies;
}

}  // namespace sluice::analysis
