// Work stealing for fork-join work: tasks, and the shares of a parallel loop.
//
// A thread offers a group in a deque of its own, and starts on the first piece. Thieves take from the oldest offer,
// which in a recursion is the largest. An owner whose pieces are all taken steals too, but only from offers that its
// own thieves have made (leapfrogging, by Wagner and Calder). It has to wait for those anyway, so that cannot deadlock,
// and its stack grows no deeper than the sequential recursion's.
//
//   in its deque  --- the last piece is claimed --->  unlisted  --- the last thief leaves --->  done
//
// A thief signs in under the deque's lock, and so only while the offer is listed. The owner returns once it is unlisted
// and no thief is signed in. If it has to park for that, it sets a bit in the same word that counts the thieves.
#pragma once

#include <sluice/detail/abi.hpp>

#include <memory>
#include <optional>

#include "pool.hpp"

namespace sluice::detail {

/// Pieces of work that may run side by side.
class Forkable {
 public:
  /// `traits` are those of all the pieces together.
  Forkable(std::size_t count, unsigned traits) noexcept : count_(count), traits_(count > 1 ? traits : 0) {}
  Forkable(const Forkable&) = delete;
  Forkable& operator=(const Forkable&) = delete;
  virtual ~Forkable() = default;

  virtual void run(std::size_t piece) noexcept = 0;

  std::size_t count() const noexcept { return count_; }
  /// Whether one piece may wait for another, so that they must not run in turn.
  bool may_wait() const noexcept { return (traits_ & (Trait::may_block | Trait::may_spin)) != 0; }
  bool may_spin() const noexcept { return (traits_ & Trait::may_spin) != 0; }

  /// The piece through which a lopsided recursion goes on. Its owner starts on that one, and leaves thieves the small
  /// ones. Otherwise each level would have to be stolen before the next could be offered.
  std::optional<std::size_t> spine;

 private:
  std::size_t count_;
  unsigned traits_;
};

std::shared_ptr<Job> make_task_board(Pool& pool);

/// Runs all the pieces, on this thread and on any that are idle.
void fork_and_join(Forkable& work);

/// What the calling thread's tasks know of its offers.
Offers& own_offers() noexcept;

}  // namespace sluice::detail
