// Merges several lanes into one stream, or waits for lanes whose output is void. This is what all joins share: their
// lanes, and what an early exit or a failure in one of them does.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "region.hpp"

namespace sluice::detail {

class Split;

/// The nodes of one lane, by their numbers in the statement.
struct NodeRange {
  std::size_t begin;
  std::size_t end;
};

class Join : public Router {
 public:
  /// `split` is null if the lanes have no input, and `region` unless they are replicas of work blocks.
  Join(Statement& owner, Channel& output, const Split* split, InArena<Region> region) noexcept
      : Router(owner), output_(&output), region_(std::move(region)), split_(split) {}

  virtual void add_lane(Channel& lane, NodeRange nodes);

  Channels inputs() const noexcept final { return lanes_; }
  Channels outputs() const noexcept final { return {&output_, 1}; }
  const char* name() const noexcept final { return "(join)"; }

  void on_input(Channel& lane) final;
  void on_end(Channel& lane) final;
  void on_room(Channel& output) final;
  void restore() override;
  void list_awaited(std::vector<Node*>& awaited) const final;
  const Channel* awaited_input() const noexcept final { return awaited_; }
  Leaving leaving() const noexcept final;
  Merging merging() const noexcept final;

 protected:
  /// Passes on what it can. Returns whether it should go on in another step.
  virtual bool merge(Lock& lock) = 0;
  /// Any thread may call it. Returns whether the join has to look at the lane even if it waits for another.
  virtual bool note_news(Channel& /*lane*/) { return false; }
  virtual bool is_first_come() const noexcept { return false; }
  /// Whether a lane's failure counts only once the join has come to it.
  virtual bool takes_failures_in_turn() const noexcept { return false; }
  /// Whether a first-come join has yet to take something that came before an early exit.
  virtual bool has_unmerged() const noexcept { return false; }

  /// Waits for a lane that has nothing to take. Returns true if something has come already.
  bool await_lane(Channel& lane) noexcept;
  Channel* awaited() const noexcept { return awaited_; }
  void stop_waiting() noexcept { awaited_ = nullptr; }
  void retire(const Channel& lane) noexcept;
  bool is_retired(std::size_t lane) const noexcept { return is_retired_[lane]; }
  /// Retires a lane whose end has come to its turn. The failure of a routed branch ends the join.
  void take_end(const Channel& lane) noexcept;
  /// Retires all lanes.
  void end_with(const std::exception_ptr& failure) noexcept;
  /// While it rests and waits for one lane: the others that have no room.
  std::vector<Channel*> full_lanes() const;
  /// Among the next so many elements of each of these lanes.
  static Time earliest_birth(Channels lanes, std::size_t count) noexcept;
  /// By its last filter.
  std::string describe(const Channel& lane) const;
  std::size_t open_lanes() const noexcept { return open_lanes_; }
  const NodeRange& nodes_of(const Channel& lane) const noexcept { return nodes_[lane.consumer_lane]; }
  /// For an ordered join: passes on what the epilogues push, lane by lane. It returns as merge() does.
  bool merge_epilogues();

  Channel* output_;
  InArena<Region> region_;
  std::vector<Channel*> lanes_;

 private:
  friend struct Layout;

  Outcome advance(Lock& lock) final;
  void wind_up(Lock& lock) final;
  void note_failure(const Channel& lane);
  const Halt* find_halt() const;

  const Split* split_;
  std::vector<NodeRange> nodes_;
  std::size_t open_lanes_ = 0;
  std::vector<bool> is_retired_;
  Atomic<Channel*> awaited_ = nullptr;  // the empty lane whose turn it is
  std::size_t epilogue_lane_ = 0;
  std::exception_ptr failure_;
  bool has_waiting_source_ = false;  // or another filter of a lane that starts with a source
  bool failed_here_ = false;         // in a lane, not before the split
};

}  // namespace sluice::detail
