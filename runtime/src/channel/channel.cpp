#include "channel.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "../support/settings.hpp"
#include "debugging.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t least_capacity = 4;
constexpr std::size_t largest_capacity_bytes = 256 * kibibyte;  // a few channels fit in a core's cache
constexpr std::size_t largest_block_bytes = 64 * kibibyte;

/// Over the budget, a channel still holds one element for its reader to work on and one to go on with.
constexpr std::size_t least_capacity_over_budget = 2;

std::size_t size_of(const ElementType* type) noexcept { return type != nullptr ? type->size : 1; }

}  // namespace

// A stated capacity is also the least: whoever states one expects that much slack.
Channel::Channel(const ElementType* type, const ChannelLimits& limits) noexcept
    : ElementQueue(type),
      capacity_(
          limits.capacity != 0 ? limits.capacity : least_capacity,
          limits.capacity != 0 ? limits.capacity : std::max(least_capacity, largest_capacity_bytes / size_of(type)),
          limits.horizon, limits.created),
      is_capped_(limits.capacity != 0),
      goal_(limits.goal),
      charge_(*limits.budget, limits.channels) {
  if (type != nullptr && type->heap.is_suspected) budget().expect_suspects();
  burst_.restart(limits.created);
  if (goal_ != nullptr && !is_capped_) capacity_.start_with_one();
}

Channel::~Channel() {
  if (followed != nowhere) sluice_element_is_lost();
}

void Channel::push_mark() {
  if (marks != nullptr) return marks->push(static_cast<Mark>(written));
  counted_marks_ = counted_marks_ + 1;
}

bool Channel::has_announced() const noexcept {
  return announced_ > released() || (marks != nullptr && announced_marks_ > marks->released()) || closed || halt;
}

std::size_t Channel::capacity() const noexcept {
  std::size_t usual = capacity_.value();
  if (budget().is_exceeded() && type() != nullptr && (!is_capped_ || budget().is_stated())) {
    usual = std::min(usual, std::max(least_capacity_over_budget, budget().small_share() / weight().most()));
    budget().note_squeeze();
  }
  return usual + slack_ + lent_;
}

std::size_t Channel::room() const noexcept {
  const std::size_t most = capacity();
  return most - std::min(most, size());
}

Bytes Channel::weight() const noexcept {
  if (type() == nullptr) return {};
  const std::size_t heap = heap_each_;
  return {type()->size + heap + (heap > 0 ? allocation_overhead : 0), suspected_each_};
}

/// In steps of this size, a buffer overshoots the budget by little.
std::size_t Channel::growth_step() const noexcept {
  const std::size_t bytes = std::max(budget().limit(), budget().used()) / 8;
  return std::clamp<std::size_t>(bytes / std::max<std::size_t>(1, weight().most()), 1, std::max(capacity(), size()));
}

void Channel::lend_room() noexcept {
  const std::size_t excess = size() - std::min(size(), capacity());
  lent_.fetch_add(excess + growth_step());
}

void Channel::widen_for(std::size_t lanes, std::size_t threads) noexcept {
  if (!is_capped_)
    capacity_.raise_most(std::max(lanes * least_capacity, largest_capacity_bytes * threads / size_of(type())));
  if (goal_ == nullptr) capacity_.raise_least(lanes);
  if (settings().has_many_cores()) capacity_.raise_horizon(split_horizon);
}

void Channel::look() noexcept {
  ElementQueue::look();
  if (marks != nullptr) marks->look();
}

std::size_t Channel::before_mark() noexcept {
  if (marks == nullptr || marks->available() == 0) return available();
  return std::min<std::size_t>(available(), marks->peek(1)[0] - static_cast<Mark>(released()));
}

bool Channel::is_at_mark() noexcept {
  return marks != nullptr && marks->available() > 0 && marks->peek(1)[0] == static_cast<Mark>(released());
}

bool Channel::take_mark() noexcept {
  if (!is_at_mark()) return false;
  marks->release(1);
  return true;
}

void Channel::note_taken(Time time, RandomSource* chaos) noexcept {
  const std::size_t count = released() - std::exchange(taken_, released());
  if (count == 0) return;
  capacity_.note_taken(count, time, goal_ != nullptr && !is_capped_ ? goal_->share() : Nanoseconds::max());
  if (chaos != nullptr && chaos->below(16) == 0) capacity_.force(chaos->size(capacity_.value()));
  if (const std::size_t lent = lent_; lent > 0) lent_.fetch_sub(std::min(lent, count));
  if (slack_ != 0 && size() == 0) slack_.exchange(0);
  recharge();
}

// The other end may book an older size after this one has booked a newer. So each looks again until nothing changes.
void Channel::recharge() noexcept {
  while (charge_.set(weight() * size())) {
  }
}

bool Channel::take_news() noexcept {
  const Position elements = total();
  const std::uint64_t mark_count = marks_written();
  if (elements == announced_ && mark_count == announced_marks_) return false;
  announced_ = elements;
  announced_marks_ = mark_count;
  fence();
  recharge();
  return true;
}

char* Channel::retract() noexcept {
  char* const element = ElementQueue::retract();
  announced_ = std::min(announced_.load(), written);
  return element;
}

std::vector<Slice> Channel::take_back(Position first) {
  std::vector<Slice> slices = ElementQueue::take_back(first);
  announced_ = std::min(announced_.load(), first);
  return slices;
}

Span Channel::writable(std::size_t wanted) {
  const std::size_t most = room();
  if (most == 0) return {};
  ElementQueue::ensure_slot(block_length(std::min(wanted, most)));
  reclaim_free_slots();
  const Span slots = free_slots();
  return {slots.data, std::min(slots.count, most)};
}

void Channel::suspect(std::size_t bytes) noexcept {
  if (type() != nullptr && type()->heap.is_suspected)
    suspected_bytes_ = std::min(suspected_bytes_ + bytes, 4 * default_budget);
}

void Channel::weigh_pushes() noexcept {
  const std::size_t fresh = written - std::min(written, weighed_);
  if (fresh == 0 || (!type()->heap.is_weighed && !type()->heap.is_suspected)) return;
  weighed_ = written;
  const std::size_t count = std::max(fresh, size());
  const auto average = [&](Atomic<std::size_t>& each, std::size_t& bytes) {
    each.refresh(((each * (count - fresh)) + std::exchange(bytes, 0)) / count);
  };
  average(heap_each_, heap_bytes);
  average(suspected_each_, suspected_bytes_);
}

void Channel::note_burst(Time time, RandomSource* chaos) noexcept {
  suspect(std::max(time - burst_.since(), Nanoseconds(0)));
  weigh_pushes();
  if (goal_ != nullptr && time - burst_.since() > std::max(goal_->share(), 2 * batch_time)) burst_.expect_pauses();
  burst_.note_pushed(written - std::min(written, std::exchange(burst_start_, written)), time,
                     goal_ != nullptr ? std::min(batch_time, goal_->grain()) : batch_time);
  if (chaos != nullptr && chaos->below(4) == 0) burst_.force(chaos->size(largest_batch));
}

void Channel::stamp_last_push(Time time) noexcept {
  if (goal_ != nullptr && written > 0) stamps_.stamp(written - 1, time);
}

void Channel::restart_burst(Time time) noexcept {
  burst_.restart(time);
  burst_start_ = written;
}

void Channel::arm() noexcept {
  if (type() == nullptr || abandoned || is_guarded) return;
  const std::size_t pushes = std::min({burst_.value(), room() + 1, free_slots().count});
  __atomic_store_n(&limit, written + pushes, __ATOMIC_RELAXED);
}

bool Channel::has_gone_quiet() noexcept {
  const Position elements = total();
  return std::exchange(last_seen_, elements) == elements && elements != announced_;
}

// A run of actions ends where a block does, so the blocks of a long stream grow beyond its capacity.
std::size_t Channel::block_length(std::size_t wanted) const noexcept {
  constexpr std::size_t shortest = 16;
  const std::size_t longest = std::max<std::size_t>(1, largest_block_bytes / size_of(type()));
  return std::min(std::max<std::size_t>({std::bit_ceil(wanted), shortest, std::bit_floor(written_in_place() / 2)}),
                  longest);
}

}  // namespace sluice::detail
