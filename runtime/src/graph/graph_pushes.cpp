// The slow path of a push: fusion, back-pressure and the budget.
//
// A source is a loop on a stack, so it cannot make way for other work. Instead it runs nodes *inline*, on top of that
// stack. It takes only nodes downstream of itself, which get nothing from it while they run. If one of them then
// blocks, the effect is that of a smaller channel.
#include <exception>
#include <utility>

#include "../sched/synchronized.hpp"
#include "../support/platform.hpp"
#include "graph.hpp"

namespace sluice::detail {
namespace {

constexpr int deepest_nesting = 64;

/// Whether pushes fail. The output of an aborted statement may be that of a filter that goes on.
bool is_refused(const Channel& channel) {
  return channel.abandoned || channel.producer->statement.aborted ||
         (channel.is_side && channel.producer->is_cancelled());
}

/// Whether the guest is one of several that run side by side, and the others need the writer to go on.
bool is_in_other_lane(const Node& writer, const Node& guest) {
  const Node* level = &guest;
  while (level->branch == nullptr && level->statement.parent != nullptr) level = level->statement.parent;
  return level->branch != nullptr && level->branch != writer.branch;
}

bool may_host(const Node& writer, const Node& guest) { return writer.feeds(guest) && !writer.is_decoupled_from(guest); }

/// Whether a node adds to the bytes in flight, and does not only pass them on.
bool adds_weight(const Node& writer, const Channel& output) {
  return writer.inputs().empty() || output.weight().most() > 2 * writer.inputs()[0]->weight().most();
}

}  // namespace

/// Whether this thread can run other filters without their noticing what lies beneath them.
bool Graph::may_nest(const Worker& worker) {
  return !worker.is_pinned && synchronized_depth == 0 && worker.nesting < deepest_nesting &&
         std::uncaught_exceptions() == 0 && !std::current_exception() && has_stack_room();
}

/// A filter beneath may be in the middle of using a thread_local, which the node must not overwrite.
bool Graph::may_run_inline(const Node& node) {
  const Worker& worker = *current_worker;
  return (!node.has_trait(uses_thread_locals) || worker.thread_local_users == 0) && may_nest(worker);
}

void Graph::run_inline(Lock& lock, Node& writer, Node& guest) {
  writer.guest = &guest;
  execute(lock, guest);
  writer.guest = nullptr;
}

void Graph::decouple_at(Node& dropper) {
  const Lock lock(stripes, stripes.first(), Lock::whole);
  has_droppers_ = true;
  dropper.is_dropper = true;
  for (const Node* level = &dropper; level != nullptr; level = level->statement.parent) {
    for (const InArena<Node>& node : level->statement.nodes) {
      if (level->feeds(*node)) node->droppers_before = node->droppers_before + 1;
    }
  }
}

bool Graph::retract(Lock& lock, Channel& channel) {
  SLUICE_ASSERT(lock.is_whole());
  const Node* const reader = channel.consumer;  // a router may be looking at its input without the lock
  const bool may_be_seen =
      !channel.is_side && reader != nullptr && reader->is_router() && reader->state == Node::State::running;
  char* const element = channel.has_spilled() || !may_be_seen ? channel.retract() : nullptr;
  if (element == nullptr) return false;
  const Unlocked unlocked(*this, lock);
  destroy_for_good(*channel.type(), element);
  return true;
}

bool Graph::overflow(Lock& lock, Channel& channel) {
  Node& writer = *channel.producer;
  const bool spilled = channel.has_spilled();
  if (spilled || (!channel.is_side && is_refused(channel))) {
    lock.upgrade();
    retract(lock, channel);
  }
  channel.poke();  // stays so if there is no memory for a slot
  channel.ensure_slot();
  if (is_refused(channel)) return false;
  if (spilled) throw std::bad_alloc();

  const Time entered = update_time();
  const Channel& output = *writer.outputs()[0];
  writer.gauge.stop(entered, output.total());
  writer.is_excused = false;
  writer.was_lent = writer.was_lent || current_worker->is_lent();
  runtime_.heartbeat.touch();
  channel.note_burst(entered, chaos());
  const bool stamps_births = channel.goal() != nullptr && writer.birth == Stamps::unborn;
  if (stamps_births) channel.stamp_last_push(entered);
  announce(channel);
  if (!channel.is_side) hand_on(lock, writer, channel);
  if (!writer.is_dropper) await_room(lock, writer, channel);
  if (!writer.is_dropper && !channel.is_side && channel.budget().is_exceeded() && adds_weight(writer, channel))
    await_memory(lock, writer, channel);
  recruit();

  Worker& worker = *current_worker;
  // A step that ends soon passes the token on with no change of thread, which could leave a core idle for a while.
  if (pool().must_yield_within_step() && !worker.is_lent() && std::exchange(writer.has_overstayed, true)) {
    writer.has_overstayed = false;
    const Unlocked unlocked(*this, lock);
    pool().yield(worker);
    update_time();
  }
  writer.stalled += recent_time - entered;
  channel.restart_burst(recent_time);
  if (stamps_births) channel.stamp_next_burst(recent_time);
  flush_stops(lock);
  writer.gauge.start(recent_time, output.total());
  if (is_refused(channel)) return false;
  arm(channel);
  return true;
}

/// Fusion: the writer's thread runs the cheap nodes that follow, while the elements are in its cache. A writer that is
/// about to wait for their results runs dearer ones too, which is quicker than waking another thread.
void Graph::hand_on(Lock& lock, Node& writer, Channel& channel) {
  constexpr int longest_chain = 1024;
  const bool is_stalling = channel.burst().is_stalling();
  const Statement* last_statement = nullptr;  // of the last filter; that may be gone, so this is only compared
  std::size_t last_index = 0;
  const auto is_fused = [&](const Node& node) {
    const bool may_wait = node.has_trait(waiting_traits);
    const Node::Cost most = is_stalling && !may_wait ? Node::Cost::quick : Node::Cost::trivial;
    const bool goes_back = &node.statement == last_statement && node.index <= last_index && !node.is_router();
    return !goes_back && node.cost() <= most && may_host(writer, node) && !(may_wait && is_in_other_lane(writer, node));
  };
  for (int steps = 0; steps < longest_chain; ++steps) {
    Node* const node = lock.own().find_ready(is_fused, /*reach=*/4);
    if (node == nullptr || !may_run_inline(*node)) return;
    if (!node->is_router()) last_statement = &node->statement, last_index = node->index;
    lock.own().dequeue(*node);
    run_inline(lock, writer, *node);
  }
}

/// Whether a writer that has no room should run a ready node, and not park so that another thread can.
bool Graph::is_fit_to_wait_with(const Node& writer, const Node& guest) const {
  const Node::Cost cost = guest.cost();
  if (cost == Node::Cost::unbounded || !may_host(writer, guest) || !may_run_inline(guest)) return false;
  if (guest.is_router() || !is_in_other_lane(writer, guest)) return true;
  if (pool().start_error() != 0) return true;
  // While the writer lies beneath one lane, the others live on what is in its channel.
  if (guest.has_trait(is_seen_to_wait | is_remote)) return false;
  if (sequential_around(writer) != nullptr) return true;
  // In a statement within a parallel filter, most often all the cores are busy and no other thread will come.
  const bool is_left_alone = is_requested_ && awake_ == 1 && pool().is_fully_booked();
  const bool expects_help = !seems_brief_ && !is_left_alone;
  if (cost == Node::Cost::unmeasured && expects_help) return false;
  // Parking costs one core some of its time, and an action that turns out slow would idle all the others.
  if (settings().has_many_cores() && !guest.has_trait(is_brief) && expects_help) return false;
  return writer.starved_others < std::chrono::milliseconds(2) + (age() / 50);
}

/// If a writer parks, another thread takes its place, and the system is slow to spread three threads over two cores. So
/// it spins for as long as a batch can take, unless threads are blocked or its last wait was longer.
Graph::Idleness Graph::idleness_of(const Node& writer) const noexcept {
  const bool is_wait_short = !writer.has_waited_long && !pool().has_lent_tokens() && settings().parallelism() > 1;
  return {.takes_any_node = false, .patience = is_wait_short ? longest_batch_time : spin_time};
}

void Graph::await_room(Lock& lock, Node& writer, Channel& channel) {
  const auto must_wait = [&] { return !is_refused(channel) && channel.is_overfull(); };
  const auto is_fit = [&](const Node& guest) { return is_fit_to_wait_with(writer, guest); };
  if (!must_wait()) return;
  // The room may come only once other readers have had their elements, and the monitor passes over a parked writer.
  if (Channel& output = *writer.outputs()[0]; output.producer == &writer) announce(output);
  for (Channel* side : writer.side_outputs) announce(*side);
  for (Idleness idleness = idleness_of(writer); must_wait();) {
    if (!seems_brief_ && stops_.empty()) lock.downgrade();
    if (channel.consumer->waits_elsewhere(channel) && !channel.is_capped() && !channel.budget().is_exceeded()) {
      channel.stretch();
    } else if (Node* const guest = lock.take_ready(is_fit)) {
      const Time started = recent_time;
      run_inline(lock, writer, *guest);
      if (recent_time - started > longest_batch_time && channel.size() == 0)
        writer.starved_others += (recent_time - started) / 2;
      hand_on(lock, writer, channel);
      idleness = idleness_of(writer);
    } else if (!spin(lock, idleness, [&] { return !channel.is_overfull() || channel.abandoned; })) {
      // A graph may have thousands of teleports, so only those are watched that a sender waits for.
      if (channel.is_side && !channel.consumer->is_watched) {
        lock.upgrade();
        watch(*channel.consumer);
      }
      writer.full_output = &channel;
      const Time parked = recent_time;
      suspend(lock, writer, Node::Wait::room, must_wait);
      writer.has_waited_long = recent_time - parked > 4 * channel_horizon;
      idleness = idleness_of(writer);
    }
  }
}

bool Graph::must_await_memory(Node& writer) {
  const Budget& budget = writer.statement.budget;
  return budget.is_exceeded() && topology.has_backlog_ahead(writer, budget.small_share());
}

/// Each channel holds a few elements however heavy they are, and a long pipeline has many channels. So over the budget,
/// the node that makes them waits while enough of them are queued ahead of it to keep the slowest stage busy.
void Graph::await_memory(Lock& lock, Node& writer, Channel& channel) {
  if (channel.is_capped() && !channel.budget().is_stated()) return;
  lock.upgrade();
  const auto must_wait = [&] { return !is_refused(channel) && must_await_memory(writer); };
  const auto is_fit = [&](const Node& guest) {
    return guest.cost() == Node::Cost::trivial && is_fit_to_wait_with(writer, guest);
  };
  while (must_wait()) {
    const bool is_alone = sequential_around(writer) != nullptr || pool().start_error() != 0;
    const auto is_wanted = [&](const Node& guest) {
      return is_alone ? is_fit_to_wait_with(writer, guest) : is_fit(guest);
    };
    if (Node* const guest = lock.take_ready(is_wanted)) {
      run_inline(lock, writer, *guest);
      continue;
    }
    awaiting_memory_.push_back(&writer);
    suspend(lock, writer, Node::Wait::memory, [] { return true; });
    std::erase(awaiting_memory_, &writer);
  }
}

}  // namespace sluice::detail
