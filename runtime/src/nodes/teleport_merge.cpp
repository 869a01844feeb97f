#include "teleport_merge.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "../channel/debugging.hpp"
#include "../support/environment.hpp"
#include "filter_node.hpp"

namespace sluice::detail {
namespace {

constexpr const char* mend_for_backlog = "send fewer elements to it";

/// If a debugger follows the sender's next push, and this is it.
void follow_send(Channel& into, Position position) noexcept {
  if (followed_sender == nullptr || followed_sender != current_context) return;
  followed_sender = nullptr;
  if (auto* const output = static_cast<Channel*>(current_context->instance->outlet)) {
    if (output->followed != output->total()) return;  // an ordinary push came first
    output->followed = nowhere;
  }
  into.followed = position;
}

/// A sender with no node cannot tell whether waiting would deadlock. So over the budget it waits only while the reader
/// takes elements, and gives a reader that has stopped for a while as many again.
void await_reader(TeleportState& teleport, std::size_t excess) {
  constexpr int patience_in_milliseconds = 1000;
  thread_local std::size_t tolerated = 0;
  if (excess == 0) tolerated = 0;
  for (int waited = 0; excess > tolerated && !cancelled(); ++waited) {
    sleep_for(std::chrono::milliseconds(1));
    const std::lock_guard lock(teleport.mutex);
    if (waited == patience_in_milliseconds && teleport.merge != nullptr) {
      teleport.merge->check_room_to_grow();
      tolerated = 2 * excess;
    }
    const std::size_t left = teleport.merge != nullptr ? teleport.merge->excess() : 0;
    if (std::exchange(excess, left) > left) waited = 0;
  }
}

}  // namespace

TeleportHandle::TeleportHandle() : state_(new TeleportState) {}

TeleportHandle::TeleportHandle(const TeleportHandle& other) noexcept : state_(other.state_) {
  state_->handles.fetch_add(1, std::memory_order_relaxed);
}

TeleportHandle& TeleportHandle::operator=(const TeleportHandle& other) noexcept {
  if (this != &other) {
    TeleportHandle copy(other);
    std::swap(state_, copy.state_);
  }
  return *this;
}

TeleportHandle::~TeleportHandle() {
  if (state_->handles.fetch_sub(1, std::memory_order_acq_rel) == 1) delete state_;
}

Outlet* open_teleport(Instance& instance, TeleportState& teleport) {
  const KeptErrno kept;
  FilterNode* const node = node_of(instance);
  // Its lambdas may send from any thread.
  if (node == nullptr || node->has_trait(sends_from_lambda)) return nullptr;
  const auto leads_there = [&](const Channel* side) {
    return &static_cast<Label*>(side->consumer)->teleport() == &teleport;
  };
  const auto known = std::ranges::find_if(node->side_outputs, leads_there);
  Channel* side = known != node->side_outputs.end() ? *known : nullptr;
  if (side == nullptr) {
    const std::lock_guard lock(teleport.mutex);
    if (teleport.merge == nullptr || !node->statement.is_within(teleport.merge->statement)) return nullptr;
    side = &teleport.merge->attach(*node);
  }
  follow_send(*side, side->total());
  instance.teleport = &teleport;
  return instance.teleport_outlet = side;
}

bool send(TeleportState& teleport, void* element) {
  const KeptErrno kept;
  std::unique_lock lock(teleport.mutex);
  if (teleport.merge == nullptr) throw Error("a filter sent to a teleport that labels nothing");
  teleport.merge->accept(element);
  const std::size_t excess = teleport.merge->excess();
  lock.unlock();
  await_reader(teleport, excess);
  return !cancelled();
}

TeleportMerge::TeleportMerge(Statement& owner, const Plan& plan, Channel* predecessor, Channel& queue, Channel& output)
    : Label(owner, *plan.teleport, plan.is_confined),
      convert_(plan.construct),
      inputs_{&queue, predecessor},
      output_(&output) {
  queue.consumer = this;
  const std::lock_guard lock(teleport().mutex);
  if (teleport().merge != nullptr) throw Error("a statement labelled a teleport that is in use");
  teleport().merge = this;
}

TeleportMerge::~TeleportMerge() {
  const std::lock_guard lock(teleport().mutex);
  teleport().merge = nullptr;
}

Channel& TeleportMerge::attach(Node& sender) {
  const Lock lock(graph.stripes, *sender.stripe, Lock::whole);
  sender.side_outputs.reserve(sender.side_outputs.size() + 1);
  if (unused_sides_.empty()) {
    auto fresh = std::make_unique<Channel>(
        queue().type(),
        ChannelLimits{0, channel_horizon, update_time(), &statement.budget, statement.channels.size(), statement.goal});
    fresh->ensure_slot();
    fresh->consumer = this;
    fresh->is_side = true;
    fresh->is_guarded = has_ended() || cancelled_ || failure();
    unused_sides_.reserve(2 * (sides_.size() + 1));
    unused_sides_.push_back(sides_.emplace_back(std::move(fresh)).get());
  }
  Channel& side = *unused_sides_.back();
  unused_sides_.pop_back();
  side.producer = &sender;
  return *sender.side_outputs.emplace_back(&side);
}

void TeleportMerge::detach(Channel& side) noexcept {
  side.poke();
  Graph::announce(side);
  side.producer = nullptr;
  unused_sides_.push_back(&side);
}

/// Whether an element that is sent now is to be delivered. Throws if it is a fault to send one.
bool TeleportMerge::is_listening() {
  if (queue().closed && !failure()) throw Error("a filter sent to a teleport whose input has ended");
  if (queue().closed || queue().abandoned) return false;
  return !is_launched_ || !failure() || !graph.topology.is_cut_off(*this) || graph.topology.is_called_from_cycle(*this);
}

void TeleportMerge::overflow(Lock& lock, Channel& side) {
  if (side.is_guarded) {
    lock.upgrade();
    // The element is in the channel already. If this node has seen it, it came in time.
    try {
      if (!is_listening() && graph.retract(lock, side)) {
        // While the element was here, the teleport could not be ended.
        if (!has_ended() && !cancelled_) graph.settle_soon(lock);
        return;
      }
    } catch (const Error&) {
      if (graph.retract(lock, side)) throw;
    }
  }
  graph.overflow(lock, side);
}

void TeleportMerge::accept(void* element) {
  Channel& channel = queue();
  Lock lock(graph.stripes, graph.stripes.first(), Lock::whole);
  if (!is_listening()) return;
  channel.ensure_slot();
  channel.reclaim_free_slots();
  char* const slot = channel.free_slots().data;
  if (channel.type()->move == nullptr) {
    std::memcpy(slot, element, channel.type()->size);
  } else {
    is_accepting_ = true;
    const auto finish = [this](void* /*self*/) { is_accepting_ = false; };
    const std::unique_ptr<void, decltype(finish)> guard(this, finish);
    const Graph::Unlocked unlocked(graph, lock);
    channel.type()->move(slot, element);
  }
  follow_send(channel, channel.total());
  if (channel.type()->weigh != nullptr) channel.heap_bytes += channel.type()->weigh(slot);
  channel.stamp(update_time());
  channel.publish(1);
  channel.note_burst(recent_time, nullptr);
  if (!is_launched_) return;
  Graph::announce(channel);
  graph.recruit();
}

std::size_t TeleportMerge::excess() const noexcept {
  const Budget& budget = statement.budget;
  const std::size_t count = queue().size();
  return count > 2 && budget.is_exceeded() && (queue().weight() * count).most() > budget.small_share() ? count : 0;
}

void TeleportMerge::check_room_to_grow() const {
  if (statement.budget.is_exhausted_by(queue().weight() * queue().size()))
    throw backlog_error(queue(), "a teleport", mend_for_backlog);
}

void TeleportMerge::launch() {
  graph.topology.add(*this);
  is_launched_ = true;
  news_.add(queue());
  Router::launch();
}

void TeleportMerge::cancel() {
  Router::cancel();
  guard_sides();
}

/// Makes each send ask whether it is wanted.
void TeleportMerge::guard_sides() noexcept {
  for (const auto& side : sides_) {
    side->is_guarded = true;
    side->poke();
    if (cancelled_) side->abandoned = true;
    if (cancelled_ && side->producer != nullptr && side->producer->waits_for_consumer()) graph.resume(*side->producer);
  }
}

void TeleportMerge::on_input(Channel& input) {
  if (&input != predecessor()) news_.add(input);
  notify();
}

void TeleportMerge::on_end(Channel& input) {
  if (input.failure) guard_sides();
  on_input(input);
}

/// Returns whether it has passed on all that it was told of.
bool TeleportMerge::take_teleported() {
  for (news_.collect(); news_.front() != nullptr && !output_->is_full();) {
    Channel& from = *news_.pop();
    from.look();
    if (convert_ == nullptr) transfer(from, *output_, output_->room());
    while (convert_ != nullptr && from.available() > 0) {
      const Span slots = output_->writable(from.available());
      const Span span = from.front(slots.count);
      if (span.count == 0) break;
      output_->stamp(from.birth(span.count));
      for (std::size_t i = 0; i < span.count; ++i)
        convert_(slots.data + (i * output_->type()->size), span.data + (i * from.type()->size));
      if (from.followed - from.released() < span.count)
        output_->followed = output_->written + (std::exchange(from.followed, nowhere) - from.released());
      from.discard(span);
      from.release(span.count);
      output_->publish(span.count);
    }
    graph.note_taken(from);
    if (from.available() > 0) news_.add(from);
  }
  return news_.empty();
}

Router::Outcome TeleportMerge::advance(Lock& lock) {
  const bool has_taken_all = take_teleported();
  // Ordinary elements enter an empty channel only, a batch at a time, so that teleported ones can overtake.
  Channel* const ordinary = predecessor();
  if (has_taken_all && ordinary != nullptr && !ordinary->abandoned && output_->size() == 0) {
    if (ordinary->has_announced()) ordinary->look();
    const std::size_t most =
        std::min(output_->room(), std::max<std::size_t>(output_->consumer->batch_size, first_capacity));
    if (transfer(*ordinary, *output_, most) > 0) graph.note_taken(*ordinary);
  }
  Graph::announce(*output_);
  if (!has_taken_all && !output_->is_full()) notify();

  const bool is_news_to_topology = has_predecessor_ended() && !is_listed && (!is_set_aside || failure());
  if (!queue().closed && !is_news_to_topology) return Outcome::done;
  if (!lock.is_whole()) return Outcome::needs_whole_lock;
  if (queue().closed && is_empty()) {
    close_down(lock, failure());
  } else if (queue().closed) {
    for (const auto& side : sides_) Graph::announce(*side);
  } else {
    graph.topology.consider(*this);
  }
  return Outcome::done;
}

void TeleportMerge::discard_held(Lock& lock) {
  guard_sides();
  // NOLINTNEXTLINE(modernize-loop-convert): a sender may attach while the lock is given up
  for (std::size_t i = 0; i < sides_.size(); ++i) graph.discard(lock, *sides_[i]);
}

bool TeleportMerge::resolve_stall() {
  std::vector<Channel*> full;
  for (const auto& side : sides_) {
    const Node* const sender = side->producer;
    if (sender != nullptr && sender->wait == Wait::room && sender->full_output == side.get())
      full.push_back(side.get());
  }
  if (full.empty()) graph.unwatch(*this);
  std::erase_if(full, [](const Channel* side) { return !side->is_overfull(); });
  if (full.empty()) return false;
  if (const Channel* const side = backlog_.relieve(graph, full, graph.topology.prospect_of(*this), output_->total())) {
    const char* const sender = side->producer->name();
    const std::string place = std::string("the teleport that '") + sender + "' sends to";
    graph.abort(statement, std::make_exception_ptr(backlog_error(*side, place, mend_for_backlog)));
  }
  return true;
}

void TeleportMerge::list_awaited(std::vector<Node*>& awaited) const {
  const bool holds_back =
      output_->size() > 0 && (!is_empty() || (predecessor() != nullptr && predecessor()->size() > 0));
  if (holds_back) return awaited.push_back(output_->consumer);
  if (predecessor() != nullptr) awaited.push_back(predecessor()->producer);
  if (is_launched_) graph.topology.list_senders(*this, awaited);
}

bool TeleportMerge::is_empty() const noexcept {
  return !is_accepting_ && queue().size() == 0 &&
         std::ranges::all_of(sides_, [](const auto& side) { return side->size() == 0; });
}

std::exception_ptr TeleportMerge::failure() const noexcept {
  return predecessor() != nullptr && predecessor()->failure ? predecessor()->failure : failure_;
}

bool TeleportMerge::has_predecessor_ended() const noexcept {
  return predecessor() == nullptr || predecessor()->is_exhausted() || predecessor()->abandoned;
}

void TeleportMerge::end() {
  queue().closed = true;
  guard_sides();
  notify();
}

void TeleportMerge::follow_with(const std::exception_ptr& failure, bool comes_down_the_stream) {
  failure_ = failure;
  guard_sides();
  if (predecessor() != nullptr && !comes_down_the_stream) graph.abandon(*predecessor());
  if (has_predecessor_ended()) graph.topology.consider(*this);
}

}  // namespace sluice::detail
