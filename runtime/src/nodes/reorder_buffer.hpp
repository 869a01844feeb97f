// Puts the results of a `+` back into the order of its input.
//
// The split deals whole batches and logs their lanes. The join passes on the oldest batch's results straight from its
// lane. While that is not finished, it takes later batches' results out of their lanes and holds them here, so that
// those lanes can go on. The rest of a batch that was cut short keeps its place, in an entry that is dealt again in
// pieces.
#pragma once

#include <list>
#include <vector>

#include "../channel/channel.hpp"

namespace sluice::detail {

class ReorderBuffer {
 public:
  struct Entry {
    enum class State : std::uint8_t { in_lane, complete, outer_mark, undealt };

    State state = State::in_lane;
    std::uint32_t lane = 0;
    std::vector<Slice> held;
    std::size_t passed_on = 0;  // of those slices
    Time birth = never;         // of their oldest element
    Entry* next_in_lane = nullptr;
    std::list<Entry>::iterator self;
  };

  ReorderBuffer(Budget& budget, std::size_t lanes) : lanes_(lanes), charge_(budget, 1) {}

  // For the split.
  void note_dealt(std::uint32_t lane) { log(lane); }
  void note_outer_mark() { log(outer_mark); }
  /// A piece of the earliest rest has gone to a lane that has no other batch.
  void note_piece_dealt(std::uint32_t lane, bool is_last) { log(lane | (is_last ? last_piece : piece)); }
  /// Whether it may deal another batch, with so many lanes at work.
  bool has_room(std::size_t lanes) const noexcept;

  // For the join.
  void read_log();
  Entry* oldest() noexcept { return entries_.empty() ? nullptr : &entries_.front(); }
  void pop_oldest() noexcept;
  /// The batch whose results come out of a lane next, or null.
  Entry* next_of(std::uint32_t lane) const noexcept { return lanes_[lane].first; }
  void complete(Entry& entry) noexcept;
  /// Takes so many visible results out of the entry's lane.
  void hold(Entry& entry, Channel& lane, std::size_t count);
  /// Passes on held results as far as there is room. Returns false if some are left.
  bool pass_on(Entry& entry, Channel& output);
  /// While the oldest batch is all that holds the output up, the split may deal far ahead.
  void set_stalled(bool is_stalled) noexcept { is_stalled_.refresh(is_stalled); }

  // With the whole lock.
  bool empty() const noexcept { return entries_.empty() && log_.size() == 0; }
  std::size_t held_elements() const noexcept { return held_; }
  /// Keeps a place behind the newest batch of a lane.
  void reserve_rest(std::uint32_t lane);
  /// Forgets all batches. The caller destroys what is returned, without the lock.
  std::list<Entry> clear() noexcept;

 private:
  friend struct Layout;

  // A number in the log is a lane, with one of these added.
  static constexpr std::uint32_t piece = 1U << 30U;
  static constexpr std::uint32_t last_piece = 2U << 30U;
  static constexpr std::uint32_t outer_mark = 3U << 30U;

  struct LaneEntries {
    Entry* first = nullptr;
    Entry* last = nullptr;
  };

  void log(std::uint32_t number);
  Entry& insert(std::list<Entry>::iterator before, Entry::State state);

  NumberQueue log_;
  std::size_t logged_ = 0;  // the split's count of entries

  alignas(cache_line) std::list<Entry> entries_;
  std::vector<LaneEntries> lanes_;
  std::size_t held_ = 0;
  Bytes weight_;
  Charge charge_;
  Atomic<std::size_t> popped_ = 0;
  Atomic<bool> is_stalled_ = false;
};

}  // namespace sluice::detail
