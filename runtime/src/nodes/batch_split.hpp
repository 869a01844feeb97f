// The split of `+`, `=>?` and `??`: it hands a whole batch to a lane that is free, without touching the elements.
//
// A batch is sized by what earlier actions cost. If it turns out far slower, or an action blocks, the monitor cuts it
// short (sched/tracker.hpp), and the rest is dealt again before anything new.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "../telemetry/selection.hpp"
#include "split.hpp"

namespace sluice::detail {

class BatchSplit : public Split {
 public:
  struct Manner {
    bool deals_singly =
        false;              // the lanes may wait for each other or leave alone, so none gets what another could take
    bool may_wait = false;  // their actions may, so that more of them than there are cores can be useful
    bool varies = false;    // the tuner says how many of them get work
    StageRecord* group = nullptr;  // of such a `+`, if the compiler has described it
  };

  BatchSplit(Statement& owner, Channel& input, const Manner& manner) : Split(owner, input), manner_(manner) {}

  void launch() override;
  void on_room(Channel& lane) final;
  bool on_tick() override;
  void restore() final;
  void discard_held(Lock& lock) final;

 protected:
  /// The free lane for the next batch, if any. It stays free until it is dealt to.
  virtual std::optional<std::uint32_t> choose_lane();
  virtual std::size_t working_lanes() const noexcept { return std::min({tuned_lanes_, width_, lanes_.size()}); }
  bool is_free(std::size_t lane) const noexcept { return states_[lane].is_free; }

 private:
  struct LaneState {
    bool is_free = false;
    bool is_listed = false;  // among the free or the spare lanes, where it may stay a while after it has got a batch
    Time dealt_at;
    Position offset = 0;  // from a position in the lane to that in the input, for its newest batch
    Time birth;           // of that batch
  };

  /// What was cut off a batch.
  struct Rest {
    std::deque<Slice> slices;
    Time birth;
  };

  bool deal(Lock& lock) final;
  void log_batch(std::uint32_t lane) final;
  bool has_undealt() const noexcept final { return !rests_.empty(); }
  void follow_replicas();
  void collect_free_lanes();
  bool has_room_in_log();
  std::size_t batch_for(const Channel& lane, std::size_t available) const;
  void occupy(Channel& lane, Position first, Time birth);
  bool deal_piece_of_rest();
  void cut(Channel& lane);

  Manner manner_;
  std::vector<LaneState> states_;
  NewsList<Channel, &Channel::producer_link> freed_;
  std::deque<std::uint32_t> free_lanes_;    // those that get work, the one that has been free for longest first
  std::vector<std::uint32_t> spare_lanes_;  // the other free ones
  std::size_t tuned_lanes_ = SIZE_MAX;
  std::size_t width_ = SIZE_MAX;      // more lanes than cores get work only once some are held up
  std::size_t narrowest_ = SIZE_MAX;  // the width to which it returns while the lanes keep up
  std::size_t sorted_for_ = 0;        // the number of working lanes by which the free ones were sorted
  std::map<Position, Rest> rests_;    // by their places in the input
  Position dealt_at_last_tick_ = nowhere;
};

/// Alternatives may share data, so one finishes its batches before another gets any.
class AlternativeSplit final : public BatchSplit {
 public:
  AlternativeSplit(Statement& owner, Channel& input, Selection& selection)
      : BatchSplit(owner, input, {}), selection_(selection) {}

  bool on_tick() override { return false; }
  Leaving leaving() const noexcept override { return Leaving::never; }
  Channel& current_output() const noexcept override { return *lanes_[has_chosen_ ? chosen_ : 0]; }

 private:
  std::optional<std::uint32_t> choose_lane() override;
  std::size_t working_lanes() const noexcept override { return 1; }
  bool has_caught_up(std::size_t lane);

  Selection& selection_;
  std::size_t chosen_ = 0;
  std::optional<std::size_t> challenger_;  // chosen next, and waiting for that one to finish
  bool has_chosen_ = false;
};

}  // namespace sluice::detail
