// The lanes between the split and the join of a replicated stage, which together act as one filter.
//
// The split puts a mark behind each batch and logs its lane; filters pass marks on; the join follows the log.
// At the end the lanes are closed one at a time, which orders the epilogues. An early exit travels down its
// lane as a Halt. When its turn comes, all lanes are interrupted and emptied, and then closed as usual.
// A filter in a lane may read its input through a statement, whose nodes then count as the lane's while it runs.
#pragma once

#include <deque>
#include <optional>

#include "mover.hpp"

namespace sluice::detail {

class Split;

/// Guarded by the graph's lock.
class Region {
 public:
  enum class Order : std::uint8_t { of_input, none, broadcast };

  /// A region inside a lane of `outer` leaves early exits to the outermost one.
  Region(Split& split, Order order, Region* outer) : split_(split), order_(order), outer_(outer) {}

  void set_join(Mover& join) noexcept { join_ = &join; }
  Mover& join() const noexcept { return *join_; }
  bool is_ordered() const noexcept { return order_ == Order::of_input; }
  bool is_nested() const noexcept { return outer_ != nullptr; }
  Region& outer() const noexcept { return *outer_; }

  // The log of batches in flight.
  void note_dealt(std::size_t lane);
  void note_outer_mark();
  bool has_batches() const noexcept { return !log_.empty(); }
  bool has_many_in_flight() const noexcept;
  /// The lane of the oldest batch, or nothing if a mark of the outer region is next.
  std::optional<std::size_t> oldest_batch() const noexcept;
  void note_joined();
  void forget_batches() noexcept;
  /// Whether all the actions for what was dealt to a lane are over.
  bool has_caught_up(std::size_t lane) const noexcept;

  // The end of the input.
  /// Closes the next lanes whose turn has come. Returns true once all are closed.
  bool close_lanes(const std::exception_ptr& failure);
  bool is_closing() const noexcept { return closed_lanes_ > 0; }
  /// Has the split nudged at the next note_progress().
  void await_progress() noexcept { split_is_waiting_ = true; }
  /// A lane has delivered marks or has ended, which the split may be waiting for.
  void note_progress();
  /// What the region's output ends with.
  std::exception_ptr failure() const noexcept;

  // Early exits.
  void note_halt() noexcept { halting_ = true; }
  bool is_halting() const noexcept { return halting_; }
  /// For a join that keeps no order: the halt to obey now, if any.
  const Halt* find_unordered_halt(Channels lanes) const;
  void interrupt(Halt halt);
  bool is_interrupting() const noexcept { return interrupting_; }
  /// Once all nodes are at rest, empties the lanes, lets the nodes go on, and returns true.
  bool finish_interrupting(Lock& lock);
  /// Cancels all nodes, also in the middle of an interruption, because the join is cancelled.
  void dissolve();

 private:
  static constexpr std::uint32_t outer_mark = UINT32_MAX;

  /// The split and all nodes in the lanes, those of nested regions and of reading statements too.
  template <class Visit>
  void for_each_member(const Visit& visit) const;

  Split& split_;
  Mover* join_ = nullptr;
  Order order_;
  Region* outer_;
  std::deque<std::uint32_t> log_;
  bool split_is_waiting_ = false;
  std::size_t caught_up_lanes_ = 0;
  std::size_t closed_lanes_ = 0;
  bool halting_ = false;
  bool interrupting_ = false;
  bool was_emptied_ = false;
  std::exception_ptr failure_;
};

}  // namespace sluice::detail
