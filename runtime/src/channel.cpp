#include "channel.hpp"

#include <algorithm>
#include <utility>

#include "debugging.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t least_capacity = 4;
constexpr std::size_t largest_capacity_bytes = 64 * kibibyte;  // a few channels fit in a core's cache
constexpr std::size_t largest_segment_bytes = 32 * kibibyte;

// What may wait for a turn at a join. Elements with a destructor may own any amount of memory.
constexpr std::size_t backlog_bytes = 1024 * kibibyte;
constexpr std::size_t backlog_of_owners = 64;

std::size_t largest_capacity(const ElementType* type, std::size_t cap) noexcept {
  if (cap != 0) return cap;
  return std::max(least_capacity, largest_capacity_bytes / (type != nullptr ? type->size : 1));
}

}  // namespace

// A stated capacity is also the least: whoever states one expects that much slack.
Channel::Channel(const ElementType* type, const ChannelLimits& limits)
    : ElementQueue(type),
      capacity_(limits.capacity != 0 ? limits.capacity : least_capacity, largest_capacity(type, limits.capacity),
                limits.horizon, limits.created),
      is_capped_(limits.capacity != 0) {}

Channel::~Channel() {
  if (followed != nowhere) sluice_element_is_lost();
}

std::size_t Channel::room() const noexcept {
  const std::size_t used = size() + reserved();
  return capacity() > used ? capacity() - used : 0;
}

bool Channel::can_stretch() const noexcept {
  const std::size_t most = type()->destroy != nullptr ? backlog_of_owners : backlog_bytes / type()->size;
  return !is_capped_ && 2 * capacity() <= most;
}

// The first loan is small, so that the join sees what the elements weigh before it lends more.
void Channel::lend_room() noexcept {
  const std::size_t excess = size() - std::min(size(), capacity());
  lent_ += excess + std::max(lent_, least_capacity);
}

void Channel::note_taken(Time time, Dice* chaos) noexcept {
  const std::size_t count = released() - std::exchange(taken_, released());
  if (count == 0) return;
  capacity_.note_taken(count, time);
  if (chaos != nullptr && chaos->roll(16) == 0) capacity_.force(chaos->size(capacity_.value()));
  lent_ -= std::min(lent_, count);
  if (slack_ != 0 && size() == 0) slack_ = 0;
}

bool Channel::take_news() noexcept {
  const std::uint64_t total = written() + marks.total();
  return std::exchange(told_, total) != total;
}

std::size_t Channel::writable() {
  if (reserved() == 0) ensure_slot();
  return std::min(room(), free_slots());
}

void Channel::note_burst(Time time, Dice* chaos) noexcept {
  const Position position = written();
  burst_.note_pushed(position - std::exchange(burst_start_, position), time);
  if (chaos != nullptr && chaos->roll(4) == 0) burst_.force(chaos->size(largest_batch));
}

void Channel::restart_burst(Time time) noexcept {
  burst_.restart(time);
  burst_start_ = written();
}

void Channel::arm() noexcept {
  if (type() == nullptr || abandoned) return;
  const std::size_t pushes = std::min({burst_.value(), room() + 1, free_slots()});
  __atomic_store_n(&limit, cursor + (pushes * type()->size), __ATOMIC_RELAXED);
}

bool Channel::poke() noexcept { return __atomic_exchange_n(&limit, nullptr, __ATOMIC_RELAXED) != nullptr; }

std::size_t Channel::segment_length() const noexcept {
  if (type() == nullptr) return 0;
  constexpr std::size_t shortest = 16;
  const std::size_t longest = std::max<std::size_t>(1, largest_segment_bytes / type()->size);
  return std::min(std::max({capacity(), size(), shortest}), longest);
}

}  // namespace sluice::detail
