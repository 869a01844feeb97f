#include "broadcast_split.hpp"

#include <algorithm>
#include <cstring>

namespace sluice::detail {

bool BroadcastSplit::deal(Lock& lock) {
  Span elements = input_->front();
  if (elements.count == 0 || is_halting()) return false;
  targets_.clear();
  Channel* last = nullptr;
  for (Channel* lane : lanes_) {
    if (lane->abandoned) continue;
    if (last != nullptr) {
      const Span slots = last->writable(elements.count);
      if (slots.count == 0) return await_room_in(*last);
      elements.count = std::min(elements.count, slots.count);
      targets_.push_back({last, slots.data, 0});
    }
    last = lane;
  }
  if (last == nullptr) return false;
  elements.count = std::min(elements.count, last->room());
  if (elements.count == 0) return await_room_in(*last);

  std::exception_ptr failure;
  std::size_t count = 0;
  {
    const Moving moving(graph, lock, input_->type(), elements.count * targets_.size());
    count = copy_elements(elements, failure);
  }
  const Position followed = input_->followed - input_->released();
  for (const Target& target : targets_) {
    if (input_->followed != nowhere && followed < target.filled)
      target.lane->followed = target.lane->written + followed;
    target.lane->stamp(input_->birth(count));
    target.lane->copy_weight(*input_);
    target.lane->publish(target.filled);
  }
  transfer(*input_, *last, count);
  for (const Target& target : targets_) end_batch(*target.lane);
  end_batch(*last);
  batch_size.refresh(last->consumer->batch_size);
  if (failure) fail(lock, failure);
  return !failure && input_->available() > 0;
}

/// Returns how many elements all the lanes have got. A copy that throws fails the stream at its element, so each lane
/// gets an element before any gets the next.
std::size_t BroadcastSplit::copy_elements(Span elements, std::exception_ptr& failure) noexcept {
  const std::size_t size = input_->type()->size;
  if (copy_ == nullptr) {
    for (Target& target : targets_) std::memcpy(target.slots, elements.data, (target.filled = elements.count) * size);
    return elements.count;
  }
  std::size_t done = 0;
  try {
    for (; done < elements.count; ++done) {
      for (Target& target : targets_) {
        copy_(target.slots + (done * size), elements.data + (done * size));
        ++target.filled;
      }
    }
  } catch (...) {
    failure = std::current_exception();
  }
  return done;
}

}  // namespace sluice::detail
