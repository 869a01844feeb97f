// What no event would bring about: telling readers of a quiet writer's pushes, ending teleports, and letting buffers
// grow that would otherwise deadlock.
//
// The monitor's tick visits the stripes one by one, and holds up no thread but that stripe's. Only its *review* takes
// the whole lock. Both are spaced out by what they cost.
#include <algorithm>
#include <utility>

#include "graph.hpp"

namespace sluice::detail {
namespace {

using std::chrono::milliseconds;

/// A ready node that has waited this long makes the running threads take turns. A replica can wait far longer, since
/// its siblings are doing the same work.
constexpr milliseconds starvation{2};
constexpr milliseconds starvation_of_replica{50};

/// While all threads have work, a review could give none of them any more.
constexpr milliseconds longest_time_between_reviews{16};

// With no thread to be had, ready work first goes back to the threads that reached the statements, and
// after a second without progress they fail.
constexpr milliseconds wait_before_unparking{5};
constexpr milliseconds wait_before_failing{1000};

/// By the clock, a chore seems dear on a busy machine. The graph would then go unwatched just when its buffers grow.
Nanoseconds own_cpu_time() noexcept { return ThreadProbe::of_this_thread().cpu_time(); }

/// Over the budget, a channel's capacity follows the bytes in flight, so it can grow with no event. Its writer would
/// hear of that when the reader next takes an element, but a join may be waiting for that very writer to go on.
void offer_room(Statement& statement) {
  Position fingerprint = 0;
  for (const auto& channel : statement.channels) {
    for (const Position part : {Position{channel->capacity()}, channel->total(), channel->released()})
      fingerprint = (fingerprint ^ part) * 1099511628211U;  // as in FNV-1a
  }
  // Waking a router that has nothing to do leads back here.
  if (std::exchange(statement.last_offer, fingerprint) == fingerprint) return;
  for (const auto& channel : statement.channels) {
    const bool may_have_been_full = channel->size() > 0 && !channel->is_full() && !channel->closed;
    if (may_have_been_full && channel->producer != nullptr && channel->producer->state == Node::State::idle)
      channel->producer->on_room(*channel);
  }
}

}  // namespace

/// Tells the readers of a running filter what it has pushed: in any case if that is overdue, and otherwise if it has
/// gone quiet. Returns whether it could push more without calling the scheduler.
bool Graph::flush_outputs(Node& node, bool is_overdue) {
  if (node.is_router()) return false;
  bool was_armed = false;
  const auto flush = [&](Channel& output) {
    const bool is_quiet = output.has_gone_quiet();
    if (!is_quiet && !is_overdue) return;
    if (is_quiet) output.burst().note_stall();
    // A push that races with the poke is announced on the next tick.
    was_armed = output.poke() || was_armed;
    announce(output);
  };
  if (Channel& output = *node.outputs()[0]; output.producer == &node) flush(output);
  for (Channel* side : node.side_outputs) flush(*side);
  return was_armed;
}

bool Graph::inspect(Time time) {
  if (!inspection_pause_.is_over(time)) return true;
  const Nanoseconds started = own_cpu_time();
  bool needs_tick = false;
  bool is_starving = false;
  for (Stripe& stripe : stripes) {
    const Lock lock(stripes, stripe, Lock::own_stripe);
    for (Node& node : stripe.running) {
      if (node.is_parked()) continue;
      node.gauge.catch_up(time);
      needs_tick = flush_outputs(node, /*is_overdue=*/true) || needs_tick;
      node.hurry();
    }
    const auto starves = [&](const Node& node) {
      return time - node.ready_since >= (node.is_replica ? starvation_of_replica : starvation);
    };
    is_starving = is_starving || stripe.find_ready(starves) != nullptr;
    if (!stripe.ready.empty()) go_parallel();
    if (&stripe != &stripes.first()) continue;
    for (Statement& statement : statements_) {
      if (&statement.budget == &statement.own_budget) statement.budget.inspect();
    }
  }
  is_starving_.refresh(is_starving);

  const bool is_saturated =
      awake_ >= settings().parallelism() && !is_starving && !settings().is_chaotic() && runtime_.is_saturated();
  const bool is_review_due = awake_ == 0 ? settling_pause_.is_over(time)
                                         : review_pause_.is_over(time) &&
                                               (!is_saturated || time - last_review_ >= longest_time_between_reviews);
  inspection_pause_.begin(own_cpu_time() - started);
  return !is_review_due || review(time) || needs_tick || stripes.has_ready();
}

bool Graph::review(Time time) {
  Lock lock(stripes, stripes.first(), Lock::whole);
  const Nanoseconds started = own_cpu_time();
  update_time();
  bool needs_tick = !awaiting_memory_.empty();
  for (Statement& statement : statements_) {
    follow_mode(statement);
    // Otherwise an endless statement would keep the failure beside its filter from ever being rethrown.
    if (statement.follows_failure && statement.creator->cancellation->is_due_to_failure()) {
      statement.has_failed = true;
      abandon(*statement.exit);
    }
  }
  excuse_blocked_nodes(time);
  try {
    for (Node& node : watched_) needs_tick = (!node.statement.aborted && node.on_tick()) || needs_tick;
  } catch (const std::bad_alloc&) {
    abort_all(std::current_exception());
  }
  needs_tick = settle() || needs_tick;
  if (stripes.has_ready()) go_parallel();
  if (const int error = pool().start_error()) handle_lack_of_threads(error, time);
  last_review_ = time;
  review_pause_.begin(own_cpu_time() - started);
  flush_stops(lock);
  return needs_tick;
}

/// Ends the waits that no event on a channel would end. Returns whether time alone may end more.
bool Graph::settle() noexcept {
  SLUICE_ASSERT(holds_whole_lock());
  const Time started = update_time();
  bool needs_tick = false;
  try {
    for (Statement& statement : statements_) {
      if (statement.budget.has_squeezed() && !statement.aborted) offer_room(statement);
    }
    for (Node* next = watched_.front(); next != nullptr;) {
      Node& node = *std::exchange(next, next->watch_links.next);  // first, since it may leave the list
      needs_tick = (!node.statement.aborted && node.resolve_stall()) || needs_tick;
    }
    bool has_parked_writers = false;
    for (const Stripe& stripe : stripes) {
      for (Node& node : stripe.running) {
        if (node.wait == Node::Wait::room && !node.full_output->is_overfull()) resume(node);
        has_parked_writers = has_parked_writers || (node.wait == Node::Wait::room && node.is_parked());
      }
    }
    has_parked_writers_.refresh(has_parked_writers);
    for (Node* writer : awaiting_memory_) {
      if (!must_await_memory(*writer)) resume(*writer);
    }
    if (topology.has_labels()) needs_tick = topology.settle(activity(/*buffer_may_grow=*/needs_tick)) || needs_tick;
  } catch (const std::bad_alloc&) {
    abort_all(std::current_exception());
  }
  // Most often it costs less than a step, and may well be needed after each.
  constexpr std::chrono::microseconds negligible{100};
  if (const Nanoseconds cost = update_time() - started; cost >= negligible) settling_pause_.begin(cost);
  return needs_tick;
}

Topology::Activity Graph::activity(bool buffer_may_grow) const noexcept {
  if (stripes.has_ready()) return Topology::Activity::backlog;
  for (const Stripe& stripe : stripes) {
    for (const Node& node : stripe.running) {
      if (node.is_executing()) return Topology::Activity::running;
    }
  }
  return buffer_may_grow ? Topology::Activity::running : Topology::Activity::stuck;
}

void Graph::mark_backlog() {
  const Lock lock(stripes, stripes.first(), Lock::own_stripe);
  for (const Statement& statement : statements_) {
    for (const auto& channel : statement.channels) channel->backlog_end = channel->total();
  }
}

bool Graph::has_backlog() {
  const Lock lock(stripes, stripes.first(), Lock::own_stripe);
  for (const Statement& statement : statements_) {
    const auto holds_some = [](const auto& channel) {
      return channel->released() < std::min(channel->backlog_end, channel->total());
    };
    if (std::ranges::any_of(statement.channels, holds_some)) return true;
  }
  return false;
}

void Graph::handle_lack_of_threads(int error, Time time) noexcept {
  const Time oldest = stripes.oldest();
  if (oldest > time - wait_before_unparking) return;
  for (Statement& statement : statements_) unpark(statement);
  // A writer that looks again runs what it would otherwise leave to another thread.
  for (const Stripe& stripe : stripes) {
    for (Node& node : stripe.running) {
      if (node.waits_for_consumer()) resume(node);
    }
  }
  if (oldest > time - wait_before_failing) return;
  try {
    throw thread_error(error);
  } catch (const std::exception&) {  // that error, or no memory for its text
    abort_all(std::current_exception());
  }
}

}  // namespace sluice::detail
