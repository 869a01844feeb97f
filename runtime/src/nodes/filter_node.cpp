#include "filter_node.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "../support/platform.hpp"
#include "portable_failure.hpp"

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
  traits = setup.recipe != nullptr ? setup.recipe->traits : has_work_block | is_brief;
  is_rest_read = setup.is_rest_read;
  if (owner.parent != nullptr) birth = owner.parent->birth;  // a source in an action goes on with that one's element
  blocks = has_trait(is_proxy);
  gauge.attach(setup.stage, setup.accounts, has_trait(is_proxy));
  instance_.observed = gauge.observed_stage();
}

void FilterNode::launch() {
  if (!has_trait(own_thread) || state != State::idle) return Node::launch();
  statement.own_threads.reserve(statement.own_threads.size() + 1);
  share_affinity();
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
  adopt_shared_affinity();
  graph.signal_mask().apply();
  if (graph.pool().must_yield_within_step()) graph.pool().yield(*current_worker);
  graph.run_on_own_thread(self);
  return nullptr;
}

void FilterNode::step(Lock& lock) {
  start_body(lock);
  lock.upgrade();
  close_down(lock, thrown_ ? thrown_ : upstream_failure_);
}

std::optional<Lane> FilterNode::lane() const noexcept {
  if (setup_.input == nullptr || input().marks == nullptr) return std::nullopt;
  return Lane{nullptr, nullptr, setup_.replica};
}

void FilterNode::make_failure_portable() noexcept {
  if (setup_.is_replicated && has_trait(is_remote)) thrown_ = portable(thrown_);
}

void FilterNode::start_body(Lock& lock) {
  if (statement.aborted) return;
  output().ensure_slot();
  if (statement.goal != nullptr) {
    output().burst().expect_pauses();
  } else if (graph.seems_brief()) {
    output().burst().force(first_capacity);
  }
  static Recipe no_recipe;
  run_part(lock, [this] { setup_.start(setup_.recipe != nullptr ? *setup_.recipe : no_recipe, instance_); });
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
  const Time time = graph.seems_brief() ? recent_time : update_time();
  if (setup_.input != nullptr) birth = time;  // until it takes a batch
  for_each_output([&](Channel& channel) {
    channel.restart_burst(time);
    if (!stamps_itself) channel.stamp(birth);
    if (!is_cancelled()) graph.arm(channel);
  });
  latch_.release();
  gauge.open(time);
  gauge.start(time, output().total());
  return time;
}

Nanoseconds FilterNode::account_for_run(Time started) {
  const Nanoseconds time = update_time() - started - stalled;
  gauge.stop(recent_time, output().total());
  busy += time;
  const bool has_blocked =
      has_trait(is_proxy) || ((std::exchange(was_lent, false) || current_worker->is_lent()) && time > batch_time);
  const bool has_changed = std::exchange(blocks, has_blocked) != has_blocked;
  if (StageRecord* const crowd = has_changed ? crowded_stage() : nullptr) refresh(crowd->blocks, blocks);
  for_each_output([](Channel& channel) {
    channel.suspect(std::max(recent_time - channel.burst().since(), Nanoseconds(0)));
    channel.weigh_pushes();
    Graph::announce(channel);
  });
  return time;
}

void FilterNode::close_down(Lock& lock, const std::exception_ptr& failure) {
  if (failure && !cancelled_) graph.report_failure(*this, failure);
  if (setup_.input != nullptr) graph.abandon(input());
  Graph::close(output(), cancelled_ ? nullptr : failure);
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
  for_each_output([](Channel& channel) { channel.poke(); });
  hurry();
}

Node::Sends FilterNode::list_teleports(std::vector<const TeleportState*>& known) const {
  for (const Plan* held = setup_.call->first; held != nullptr; held = held->next) known.push_back(held->teleport);
  known.insert(known.end(), named_teleports_.begin(), named_teleports_.end());
  for (std::size_t i = 0; i < std::min<std::size_t>(statement.labels.size(), std::bit_width(setup_.labels)); ++i) {
    if (((setup_.labels >> i) & 1U) != 0) known.push_back(statement.labels[i]);
  }
  if (setup_.sends == Verdict::all_sends) return Sends::never;
  if (has_trait(sends_anywhere)) return Sends::likely;
  const bool may_hide_sends =
      setup_.sends == Verdict::unknown_sends && (has_trait(hides_filters) || statement.hides_senders);
  const bool is_unknown = may_hide_sends || (has_trait(names_teleports) && named_teleports_.empty());
  return is_unknown ? Sends::conceivably : Sends::never;
}

FilterNode* node_of(const Instance& instance) noexcept { return static_cast<FilterNode*>(instance.node); }

void declare_teleports(Instance& instance, TeleportState* const* teleports, std::size_t count) {
  // A task or a lone source has no node of its own; the filter that called it answers for it.
  FilterNode* const node = node_of(instance);
  if (node != nullptr && node->context().instance == &instance) node->name_teleports({teleports, count});
}

void FilterNode::name_teleports(std::span<TeleportState* const> teleports) {
  const Lock lock(graph.stripes, *stripe, Lock::whole);
  named_teleports_.assign(teleports.begin(), teleports.end());
  graph.topology.invalidate();
}

bool FilterNode::run_nested(Statement& inner, const Ends& ends) {
  const bool reads = inner.entry != nullptr;
  Lock lock(graph.stripes, *stripe, Lock::whole);
  has_read_input_ = has_read_input_ || reads;
  if (is_cancelled()) return false;
  const Time started = update_time();
  gauge.stop(started, output().total());
  for_each_output(Graph::announce);
  inner.connect(ends);
  nested = &inner;
  graph.run(lock, inner);
  graph.recruit();
  stalled += update_time() - started;
  gauge.start(recent_time, output().total());
  graph.flush_stops(lock);
  output().poke();
  output().ensure_slot();
  output().stamp(birth);

  if (is_cancelled()) return false;
  if (inner.failure && reads && inner.failure == input().failure) {
    upstream_failure_ = inner.failure;
    return false;
  }
  if (inner.failure) std::rethrow_exception(inner.failure);
  return !reads || may_run_epilogue();
}

}  // namespace sluice::detail
