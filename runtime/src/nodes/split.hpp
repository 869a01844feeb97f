// Deals one stream out to several lanes. This is what all splits share: their lanes, and how their input ends.
#pragma once

#include <vector>

#include "../graph/router.hpp"

namespace sluice::detail {

class Region;

class Split : public Router {
 public:
  Split(Statement& owner, Channel& input) noexcept : Router(owner), input_(&input) {}

  /// Makes this the split of a replicated region, which marks the end of each batch and ends the lanes.
  void serve(Region& region) noexcept { region_ = &region; }
  void add_lane(Channel& lane);

  Channels inputs() const noexcept final { return {&input_, 1}; }
  Channels outputs() const noexcept final { return lanes_; }
  const char* name() const noexcept final { return "(split)"; }
  Channel& input() const noexcept { return *input_; }
  /// The failure with which the split ended its lanes.
  const std::exception_ptr& failure() const noexcept { return failure_; }

  /// Deals nothing more, since the region has ended early.
  void stop();

  void on_input(Channel& input) override;
  void on_room(Channel& lane) override;
  void on_abandoned(Channel& lane) final;
  void restore() override;
  void list_awaited(std::vector<Node*>& awaited) const final;

 protected:
  /// Deals what it can. Returns whether it should go on in another step.
  virtual bool deal(Lock& lock) = 0;
  /// Enters in the log of an ordered region that a batch has gone to a lane.
  virtual void log_batch(std::uint32_t /*lane*/) {}
  /// Whether it has taken on elements that it has yet to deal, even if the input fails.
  virtual bool has_undealt() const noexcept { return false; }

  bool is_ordered() const noexcept;
  bool is_halting() const noexcept;
  /// Ends a batch in a lane, and tells the lane.
  void end_batch(Channel& lane);
  /// Waits for room in a lane. Returns true if that has come already.
  bool await_room_in(Channel& lane) noexcept;
  /// Makes `failure` the end of the input.
  void fail(Lock& lock, const std::exception_ptr& failure);

  Channel* input_;
  Region* region_ = nullptr;
  std::vector<Channel*> lanes_;

 private:
  friend struct Layout;

  Outcome advance(Lock& lock) final;
  bool has_ended() const noexcept;

  Atomic<Channel*> full_lane_ = nullptr;  // the one that dealing waits for
  std::size_t abandoned_lanes_ = 0;
  bool has_marked_prologues_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace sluice::detail
