#include "exact_split.hpp"

#include <algorithm>
#include <numeric>

#include "element_mover.hpp"
#include "region.hpp"

namespace sluice::detail {
namespace {

/// So many elements and their lanes stay in the nearest cache.
constexpr std::size_t longest_chunk = 2048;

}  // namespace

void ExactSplit::log_batch(std::uint32_t lane) { region_->deals.push(lane); }

/// Whether each element is a batch of its own.
bool ExactSplit::marks_each() const noexcept { return is_ordered() && !region_->is_one_to_one; }

void ExactSplit::prepare() {
  touched_.reserve(lanes_.size());
  is_touched_.resize(lanes_.size());
  cursors_.resize(lanes_.size());
  moves_elements_ = !stays_in_place(input_->type()) && (chaos() == nullptr || chaos()->below(4) != 0);
}

/// The log would grow without end beside a lane that is held up, if the others push nothing.
std::size_t ExactSplit::room_in_log() const noexcept {
  const std::size_t most = (8 * largest_batch) + (256 * lanes_.size());
  return is_ordered() ? most - std::min(most, region_->deals.size()) : SIZE_MAX;
}

bool ExactSplit::deal(Lock& lock) {
  if (is_halting()) return false;
  if (cursors_.empty()) prepare();
  if (awaits_first_lane_ && lanes_[0]->marks->released() == 0) {
    await_room_in(*lanes_[0]);
    return lanes_[0]->marks->released() > 0;
  }
  if (room_in_log() == 0) region_->await_progress();
  const std::size_t most = std::min({input_->available(), room_in_log(), largest_batch + (64 * lanes_.size())});
  const Position logged = is_ordered() ? region_->deals.total() : 0;
  const Position dealt = input_->released();
  blocking_lane_ = nullptr;
  {
    const Moving moving(graph, lock, input_->type(), most, /*runs_code=*/is_keyed());
    const auto commit_all = [this](void* /*self*/) {
      for (const std::uint32_t lane : touched_) commit(lane);
    };
    const std::unique_ptr<void, decltype(commit_all)> guard(this, commit_all);
    deal_elements(most);
  }
  std::size_t wanted = 0;
  for (const std::uint32_t lane : touched_) {
    is_touched_[lane] = false;
    marks_each() ? Graph::announce(*lanes_[lane]) : end_batch(*lanes_[lane]);
    wanted += lanes_[lane]->consumer->batch_size;
  }
  if (!touched_.empty()) batch_size.refresh(std::clamp(wanted, lanes_.size(), std::max(largest_batch, lanes_.size())));
  touched_.clear();
  const bool has_logged = is_ordered() && region_->deals.total() != logged;
  if (has_logged) region_->join().notify();
  if (key_failure_ && !std::exchange(has_failed_, true)) fail(lock, key_failure_);
  if (blocking_lane_ != nullptr) return await_room_in(*blocking_lane_);
  return (has_logged || input_->released() != dealt) && input_->available() > 0;
}

/// Needs no lock.
void ExactSplit::deal_elements(std::size_t most) {
  while (true) {
    // Each is logged before it leaves the input, or an early exit behind it could pass it.
    for (; input_->is_at_mark(); input_->take_mark()) region_->deals.push(Region::outer_mark);
    const Span elements = input_->front(std::min({most, input_->before_mark(), longest_chunk}));
    std::span<const std::uint32_t> lanes = lanes_for(elements);
    if (lanes.empty()) return;
    const std::span<std::uint32_t> log = is_ordered() ? region_->deals.reserve() : std::span<std::uint32_t>();
    if (is_ordered()) lanes = lanes.first(std::min(lanes.size(), log.size()));

    std::size_t count = 0;
    if (moves_elements_ && input_->followed == nowhere)
      count = with_mover(input_->type(), [&](auto move) {
        const std::size_t dealt = is_keyed() ? 0 : deal_rounds(move, elements.data, lanes);
        return dealt > 0 ? dealt : scatter(move, elements.data, lanes);
      });
    const bool is_moved = count > 0;
    if (!is_moved && !has_room_for_one(*lanes_[lanes[0]])) return;
    if (!is_moved) count = 1;
    if (is_ordered()) {
      std::memcpy(log.data(), lanes.data(), lanes.first(count).size_bytes());
      region_->deals.publish(count);
    }
    if (is_moved) {
      input_->discard({elements.data, count});
      input_->release(count);
    } else {
      deal_one(*lanes_[lanes[0]]);
    }
    keys_used_ = is_keyed() ? keys_used_ + count : (keys_used_ + count) % lanes_.size();
    most -= count;
  }
}

/// The lanes of the first so many of these elements. A key that throws fails the stream at its element.
std::span<const std::uint32_t> ExactSplit::lanes_for(Span elements) {
  if (!is_keyed()) {
    for (std::size_t next = keys_.size(); next < keys_used_ + elements.count; ++next)
      keys_.push_back(static_cast<std::uint32_t>(next % lanes_.size()));
  } else if (keys_used_ == keys_.size() && !key_failure_) {
    keys_.resize(elements.count);
    keys_used_ = 0;
    std::size_t done = 0;
    try {
      plan_.select_lanes(plan_.key, elements.data, elements.count, lanes_.size(), keys_.data(), done);
    } catch (...) {
      key_failure_ = std::current_exception();
    }
    keys_.resize(done);
  }
  return std::span(keys_).subspan(keys_used_, std::min(elements.count, keys_.size() - keys_used_));
}

/// Without a key, each lane's elements lie a fixed stride apart. Returns 0 if some lane has no room for a few.
template <class Move>
std::size_t ExactSplit::deal_rounds(Move move, char* elements, std::span<const std::uint32_t> lanes) noexcept {
  constexpr std::size_t fewest_rounds = 4;
  const std::size_t width = lanes_.size();
  std::size_t rounds = lanes.size() / width;
  for (std::size_t lane = 0; lane < width && rounds >= fewest_rounds; ++lane) {
    const Cursor& cursor = cursors_[lane];
    if (cursor.next == cursor.end) open(static_cast<std::uint32_t>(lane));
    rounds = std::min(rounds, static_cast<std::size_t>(cursor.end - cursor.next) / move.size);
  }
  if (rounds < fewest_rounds) return 0;
  for (std::size_t turn = 0; turn < width; ++turn) {
    char* const slots = std::exchange(cursors_[lanes[turn]].next, cursors_[lanes[turn]].next + (rounds * move.size));
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rounds; ++i)
      move(slots + (i * move.size), elements + (((i * width) + turn) * move.size));
  }
  return rounds * width;
}

template <class Move>
std::size_t ExactSplit::scatter(Move move, char* elements, std::span<const std::uint32_t> lanes) noexcept {
  Cursor* const cursors = cursors_.data();
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    Cursor& cursor = cursors[lanes[i]];
    if (cursor.next == cursor.end && !open(lanes[i])) [[unlikely]] {
      return i;
    }
    char* const slot = cursor.next;
    cursor.next = slot + move.size;
    move(slot, elements + (i * move.size));
  }
  return lanes.size();
}

bool ExactSplit::has_room_for_one(Channel& lane) noexcept {
  commit(lane.producer_lane);
  if (lane.abandoned || !lane.is_full()) return true;
  blocking_lane_ = &lane;
  return false;
}

/// The slow way, which also serves where the loop cannot.
void ExactSplit::deal_one(Channel& lane) {
  if (lane.abandoned) {
    input_->discard(input_->front(1));
    return input_->release(1);
  }
  touch(lane.producer_lane);
  transfer(*input_, lane, 1);
  if (marks_each()) lane.push_mark();
}

void ExactSplit::touch(std::uint32_t lane) noexcept {
  if (is_touched_[lane]) return;
  is_touched_[lane] = true;
  touched_.push_back(lane);
}

/// Gives a lane's cursor fresh slots. If there is no memory for them, deal_one() will throw.
bool ExactSplit::open(std::uint32_t lane) noexcept try {
  commit(lane);
  Channel& channel = *lanes_[lane];
  if (channel.abandoned) return false;
  channel.stamp_as(*input_);
  channel.copy_weight(*input_);
  Span slots = channel.writable(input_->available() / lanes_.size());
  if (slots.count == 0) return false;
  if (marks_each()) slots.count = std::min(slots.count, channel.marks->reserve().size());
  cursors_[lane] = {slots.data, slots.data + (slots.count * channel.type()->size)};
  touch(lane);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

/// Publishes what the loop has put into a lane.
void ExactSplit::commit(std::uint32_t lane) noexcept {
  const char* const next = std::exchange(cursors_[lane], {}).next;
  if (next == nullptr) return;
  Channel& channel = *lanes_[lane];
  const std::size_t count = static_cast<std::size_t>(next - channel.free_slots().data) / channel.type()->size;
  if (marks_each()) {
    const std::span<Mark> marks = channel.marks->reserve().first(count);
    std::iota(marks.begin(), marks.end(), static_cast<Mark>(channel.written + 1));
    channel.marks->publish(count);
  }
  channel.publish(count);
}

}  // namespace sluice::detail
