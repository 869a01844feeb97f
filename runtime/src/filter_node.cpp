#include "filter_node.hpp"

#include <algorithm>
#include <utility>

#include "builder.hpp"

namespace sluice::detail {
namespace {

const char* name_in(const FilterSetup& setup) noexcept {
  if (setup.recipe == nullptr) return nullptr;
  return setup.stage != nullptr ? setup.stage->name.c_str() : "(filter)";
}

}  // namespace

FilterNode::FilterNode(Statement& owner, const FilterSetup& setup)
    : Node(owner),
      setup_(setup),
      name_(name_in(setup)),
      context_{&instance_, owner.creator, &cancellation_, &thrown_, &latch_, setup.replica.index, setup.replica.count} {
  instance_.outlet = setup.output;
  instance_.node = this;
  uses_thread_locals = has_trait(Trait::uses_thread_locals);
  gauge.attach(setup.stage, setup.accounts);
}

void FilterNode::launch() {
  if (!has_trait(own_thread) || state != State::idle) return Node::launch();
  statement.own_threads.reserve(statement.own_threads.size() + 1);
  pthread_t thread{};
  if (const int error = start_thread(thread, thread_main, this)) throw thread_error(error);
  statement.own_threads.push_back(thread);
  graph.reserve(*this);
}

void* FilterNode::thread_main(void* node) {
  auto& self = *static_cast<FilterNode*>(node);
  Graph& graph = self.graph;
  const Pool::Membership membership(graph.pool());
  current_worker->is_pinned = true;
  graph.signal_mask().apply();
  if (graph.pool().insists_on_token()) graph.pool().yield(*current_worker);
  Lock lock(graph.mutex);
  graph.step_on_own_thread(lock, self);
  graph.go_parallel();
  graph.flush_stops(lock);
  return nullptr;
}

void FilterNode::step(Lock& lock) {
  start_body(lock);
  close_down(lock, thrown_ ? thrown_ : upstream_failure_);
}

void FilterNode::start_body(Lock& lock) {
  if (statement.aborted) return;
  if (graph.seems_brief()) output().force_burst(first_capacity);
  static Recipe no_recipe;
  run_unlocked(lock, [this] { setup_.start(setup_.recipe != nullptr ? *setup_.recipe : no_recipe, instance_); });
}

/// The monitor seldom catches a short wait, so with more instances than the tuner would make, one tells the others.
StageRecord* FilterNode::crowded_stage() const {
  return std::cmp_greater(context().replica_count, 2 * settings().threads) ? setup_.stage : nullptr;
}

Time FilterNode::prepare_to_run(Lock& lock) {
  Worker& worker = *current_worker;
  graph.recruit();
  if (const StageRecord* const crowd = crowded_stage())
    blocks = blocks || crowd->blocks.load(std::memory_order_relaxed);
  if (blocks) {
    graph.go_parallel();
    graph.pool().lend(worker);
  } else if (worker.is_lent()) {
    const Graph::Unlocked unlocked(graph, lock);
    graph.pool().reclaim(worker);
  }
  stalled = {};
  // In a brief graph one step follows straight on another, and the clock is a good part of its cost.
  output().restart_burst(graph.seems_brief() ? graph.time() : graph.update_time());
  if (!is_cancelled()) graph.arm(output());
  latch_.release();
  gauge.open(graph.time());
  gauge.start(graph.time(), output().written());
  return graph.time();
}

Nanoseconds FilterNode::account_for_run(Time started) {
  const Nanoseconds time = graph.update_time() - started - stalled;
  gauge.stop(graph.time(), output().written());
  graph.add_busy_time(time);
  const bool has_blocked = (std::exchange(was_lent, false) || current_worker->is_lent()) && time > batch_time;
  const bool has_changed = std::exchange(blocks, has_blocked) != has_blocked;
  if (StageRecord* const crowd = has_changed ? crowded_stage() : nullptr) refresh(crowd->blocks, blocks);
  graph.announce(output());
  return time;
}

void FilterNode::close_down(Lock& lock, const std::exception_ptr& failure) {
  if (failure && !cancelled_) graph.report_failure(*this, failure);
  if (setup_.input != nullptr) graph.abandon(input());
  graph.close(output(), cancelled_ ? nullptr : failure);
  if (setup_.input != nullptr) graph.discard(lock, input());
  graph.finish(*this);
}

void FilterNode::cancel() {
  if (state == State::finished || std::exchange(cancelled_, true)) return;
  interrupt();
  if (setup_.input != nullptr) graph.abandon(input());
  if (nested != nullptr) {
    if (statement.aborted) graph.abort(*nested, statement.failure);
    if (nested->exit != &output()) graph.abandon(*nested->exit);
  }
  if (waits_for_consumer()) graph.resume(*this);
  graph.wake(*this);
}

void FilterNode::interrupt() {
  using Cause = Cancellation::Cause;
  graph.stop_later(cancellation_.request(statement.is_in_failure() ? Cause::failure : Cause::consumers_stopped));
  output().poke();
  hurry();
}

Node::Sends FilterNode::list_teleports(std::vector<const TeleportState*>& known) const {
  for (const Plan* held = setup_.call->first; held != nullptr; held = held->next) known.push_back(held->teleport);
  known.insert(known.end(), named_teleports_.begin(), named_teleports_.end());
  if (has_trait(sends_anywhere)) return Sends::likely;
  const bool is_unknown =
      has_trait(hides_filters) || (has_trait(names_teleports) && named_teleports_.empty()) || statement.hides_senders;
  return is_unknown ? Sends::conceivably : Sends::never;
}

void declare_teleports(Instance& instance, TeleportState* const* teleports, std::size_t count) {
  // A task or a lone source has no node of its own; the filter that called it answers for it.
  if (instance.node != nullptr && instance.node->context().instance == &instance)
    instance.node->name_teleports({teleports, count});
}

void FilterNode::name_teleports(std::span<TeleportState* const> teleports) {
  const Lock lock(graph.mutex);
  named_teleports_.assign(teleports.begin(), teleports.end());
  graph.topology.invalidate();
}

bool FilterNode::run_nested(const Options& options, const Plan& plan) {
  const bool reads = plan.input != nullptr;
  if (reads && has_read_input_) throw Error("a filter ran a second statement that reads its input");

  // In a lane, even the stream of a sink carries marks.
  const std::optional<Lane> own_lane = reads ? lane() : std::nullopt;
  Statement inner(graph, this);
  const Launch launch(inner, options, plan, reads ? &input() : nullptr,
                      plan.output != nullptr || own_lane ? &output() : nullptr, own_lane ? &*own_lane : nullptr);
  Lock lock(graph.mutex);
  has_read_input_ = has_read_input_ || reads;
  if (is_cancelled()) return false;
  const Time started = graph.update_time();
  gauge.stop(started, output().written());
  graph.announce(output());
  launch.connect();
  nested = &inner;
  graph.run(lock, inner);
  graph.recruit();
  stalled += graph.update_time() - started;
  gauge.start(graph.time(), output().written());
  output().poke();
  output().ensure_slot();

  if (is_cancelled()) return false;
  if (inner.failure && reads && inner.failure == input().failure) {
    upstream_failure_ = inner.failure;
    return false;
  }
  if (inner.failure) std::rethrow_exception(inner.failure);
  return !reads || may_run_epilogue();
}

}  // namespace sluice::detail
