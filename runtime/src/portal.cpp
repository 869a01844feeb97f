#include "portal.hpp"

#include <cstring>
#include <utility>

#include "debugging.hpp"

namespace sluice::detail {
namespace {

/// Ordinary elements enter an empty channel only, and this many at most, so teleported ones can overtake.
constexpr std::size_t most_ordinary_at_once = 32;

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

bool send(TeleportState& teleport, void* element) {
  const std::lock_guard lock(teleport.mutex);
  if (teleport.portal == nullptr) throw Error("a filter sent to a teleport that labels nothing");
  teleport.portal->accept(element);
  return !cancelled();
}

Portal::Portal(Statement& owner, const Plan& plan, Channel* predecessor, Channel& queue, Channel& output)
    : Mover(owner),
      teleport_(*plan.teleport),
      convert_(plan.construct),
      inputs_{&queue, predecessor},
      output_(&output),
      is_confined_(plan.is_confined) {
  queue.consumer = this;
  const std::lock_guard lock(teleport_.mutex);
  if (teleport_.portal != nullptr) throw Error("a statement labelled a teleport that is in use");
  teleport_.portal = this;
}

void Portal::unlabel() noexcept {
  const std::lock_guard lock(teleport_.mutex);
  teleport_.portal = nullptr;
}

void Portal::accept(void* element) {
  Channel& channel = queue();
  Lock lock(graph.mutex);
  if (channel.closed && !failure()) throw Error("a filter sent to a teleport whose input has ended");
  if (channel.closed || channel.abandoned) return;
  if (launched_ && failure() && graph.topology.is_cut_off(*this) && !graph.topology.is_called_from_cycle(*this)) return;
  channel.ensure_slot();
  char* const slot = channel.reserve(1);
  if (channel.type()->move == nullptr) {
    std::memcpy(slot, element, channel.type()->size);
  } else {
    lock.unlock();
    try {
      channel.type()->move(slot, element);
    } catch (...) {
      lock.lock();
      channel.drop_reservations();
      throw;
    }
    lock.lock();
  }
  if (followed_sender != nullptr) follow_send(channel);
  channel.publish(1);
  if (!launched_) return;
  if (!output_->is_full()) nudge();
  graph.recruit();
}

void Portal::launch() {
  graph.topology.add(*this);
  launched_ = true;
  Mover::launch();
}

void Portal::advance(Lock& lock) {
  queue().look();
  plan_move(queue(), *output_, queue().unclaimed(), convert_);
  Channel* const ordinary = predecessor();
  if (ordinary != nullptr && !ordinary->abandoned && queue().size() == 0 && output_->size() == 0) {
    ordinary->look();
    plan_move(*ordinary, *output_, most_ordinary_at_once);
  }
  if (carry_out(lock)) return nudge();
  if (queue().is_exhausted()) return close_down(lock, failure());
  if (has_predecessor_ended()) graph.topology.consider(*this);
}

void Portal::wind_up(Lock& lock) { close_down(lock, output_->abandoned ? nullptr : thrown_); }

/// The label fails as a filter in its place would: what feeds it is cancelled, and the failure follows its output.
void Portal::on_throw(Channel& /*output*/, const std::exception_ptr& failure) {
  thrown_ = failure;
  statement.has_failed = true;
  cancel();
}

void Portal::list_awaited(std::vector<Node*>& awaited) const {
  const bool holds_back =
      output_->size() > 0 && (queue().size() > 0 || (predecessor() != nullptr && predecessor()->size() > 0));
  if (holds_back) return awaited.push_back(output_->consumer);
  if (predecessor() != nullptr) awaited.push_back(predecessor()->producer);
  if (launched_) graph.topology.list_senders(*this, awaited);
}

std::exception_ptr Portal::failure() const noexcept {
  return predecessor() != nullptr && predecessor()->failure ? predecessor()->failure : failure_;
}

bool Portal::has_predecessor_ended() const noexcept {
  return predecessor() == nullptr || predecessor()->is_exhausted() || predecessor()->abandoned;
}

void Portal::end() {
  queue().closed = true;
  nudge();
}

void Portal::follow_with(const std::exception_ptr& failure, bool comes_down_the_stream) {
  failure_ = failure;
  if (predecessor() != nullptr && !comes_down_the_stream) graph.abandon(*predecessor());
  if (has_predecessor_ended()) graph.topology.consider(*this);
}

}  // namespace sluice::detail
