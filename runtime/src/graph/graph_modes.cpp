// Sequential statements. While one of their nodes executes, no thread is fetched for the others and none takes one.
// So the thread that reached the statement does all the work, until it has to park or is found blocked.
#include <algorithm>
#include <utility>

#include "graph.hpp"

namespace sluice::detail {
namespace {

constexpr Tick ticks_before_probing = 2;

/// After this long a ready node runs in any case: the executing one may be spinning on it.
constexpr std::chrono::milliseconds longest_wait_for_turn{250};

}  // namespace

void Graph::follow_mode(Statement& statement) {
  if (RandomSource* const random = chaos_over(statement.mode)) return set_sequential(statement, random->below(4) == 0);
  set_sequential(statement, statement.mode != nullptr && statement.mode->value() == Knob::sequential);
}

void Graph::set_sequential(Statement& statement, bool is_sequential) noexcept {
  if (std::exchange(statement.is_sequential, is_sequential) == is_sequential) return;
  is_sequential ? ++sequential_statements_ : --sequential_statements_;
  stripes.is_serial = sequential_statements_ > 0;
}

/// The outermost one, or null.
const Statement* Graph::sequential_around(const Node& node) const noexcept {
  const Statement* outermost = nullptr;
  for (const Node* level = &node; level != nullptr && sequential_statements_ > 0; level = level->statement.parent) {
    if (level->statement.is_sequential) outermost = &level->statement;
  }
  return outermost;
}

bool Graph::must_wait_its_turn(const Node& node) const noexcept {
  const Statement* const statement = sequential_around(node);
  if (statement == nullptr) return false;
  for (const Stripe& stripe : stripes) {
    for (const Node& other : stripe.running) {  // NOLINT(readability-use-anyofallof): the list is no range
      const bool is_at_work = other.runner != nullptr && other.is_executing() && !other.blocks && !other.is_excused;
      if (is_at_work && other.statement.is_within(*statement)) return true;
    }
  }
  return false;
}

void Graph::excuse_blocked_nodes(Time time) {
  const Time oldest = stripes.oldest();
  if (sequential_statements_ == 0 || oldest > time - std::chrono::milliseconds(ticks_before_probing)) return;
  for (const Stripe& stripe : stripes) {
    for (Node& node : stripe.running) {
      if (node.runner == nullptr || !node.is_executing() || node.blocks || node.is_excused) continue;
      // A thread may be asleep on the graph's lock, which the monitor holds, but then not tick after tick.
      node.ticks_asleep = node.runner->is_blocked() ? node.ticks_asleep + 1 : 0;
      node.is_excused = time - oldest >= longest_wait_for_turn || node.ticks_asleep >= ticks_before_probing;
    }
  }
}

}  // namespace sluice::detail
