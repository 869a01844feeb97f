#include "reorder_buffer.hpp"

#include <algorithm>

#include "../support/invariant.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t usual_batches_for_each_lane = 4;

/// Entries take memory even if their batches have no results.
constexpr std::size_t most_entries = 65536;

}  // namespace

void ReorderBuffer::log(std::uint32_t number) {
  log_.push(number);
  ++logged_;
}

bool ReorderBuffer::has_room(std::size_t lanes) const noexcept {
  const std::size_t in_flight = logged_ - popped_;
  return in_flight < usual_batches_for_each_lane * lanes ||
         (is_stalled_ && in_flight < most_entries && !charge_.budget().is_exceeded());
}

ReorderBuffer::Entry& ReorderBuffer::insert(std::list<Entry>::iterator before, Entry::State state) {
  const auto place = entries_.emplace(before);
  place->state = state;
  place->self = place;
  return *place;
}

void ReorderBuffer::read_log() {
  for (log_.look(); log_.available() > 0; log_.release(1)) {
    const std::uint32_t kind = log_.peek(1)[0] & outer_mark;
    const std::uint32_t lane = log_.peek(1)[0] & ~outer_mark;
    if (kind == outer_mark) {
      insert(entries_.end(), Entry::State::outer_mark);
      continue;
    }
    const auto place = kind == 0 ? entries_.end() : std::ranges::find(entries_, Entry::State::undealt, &Entry::state);
    SLUICE_ASSERT(kind == 0 || place != entries_.end());
    Entry& entry = kind == last_piece ? *place : insert(place, Entry::State::in_lane);
    entry.state = Entry::State::in_lane;
    entry.lane = lane;
    LaneEntries& own = lanes_[lane];
    (own.first != nullptr ? own.last->next_in_lane : own.first) = &entry;
    own.last = &entry;
  }
}

void ReorderBuffer::pop_oldest() noexcept {
  entries_.pop_front();
  popped_ = popped_ + 1;
}

void ReorderBuffer::complete(Entry& entry) noexcept {
  SLUICE_ASSERT(lanes_[entry.lane].first == &entry);
  entry.state = Entry::State::complete;
  lanes_[entry.lane].first = entry.next_in_lane;
}

void ReorderBuffer::hold(Entry& entry, Channel& lane, std::size_t count) {
  weight_ = lane.weight();
  if (count > 0) entry.birth = std::min(entry.birth, lane.birth(count));
  while (count > 0) {
    Slice& slice = entry.held.emplace_back();
    slice = lane.take(count);
    count -= slice.size();
    held_ += slice.size();
  }
  charge_.set(weight_ * held_);
}

bool ReorderBuffer::pass_on(Entry& entry, Channel& output) {
  while (entry.passed_on < entry.held.size()) {
    const std::size_t room = output.room();
    if (room == 0) return false;
    Slice slice = entry.held[entry.passed_on].take(room);
    if (entry.held[entry.passed_on].size() == 0) ++entry.passed_on;
    held_ -= slice.size();
    charge_.set(weight_ * held_);
    output.stamp(entry.birth);
    output.append(std::move(slice));
  }
  return true;
}

void ReorderBuffer::reserve_rest(std::uint32_t lane) {
  read_log();
  SLUICE_ASSERT(lanes_[lane].first != nullptr);
  insert(std::next(lanes_[lane].last->self), Entry::State::undealt);
}

std::list<ReorderBuffer::Entry> ReorderBuffer::clear() noexcept {
  log_.clear();
  std::ranges::fill(lanes_, LaneEntries());
  held_ = 0;
  charge_.set({});
  popped_ = logged_;
  return std::exchange(entries_, {});
}

}  // namespace sluice::detail
