// Deals one stream out to several lanes.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "contest.hpp"
#include "mover.hpp"

namespace sluice::detail {

class Region;

class Split final : public Mover {
 public:
  enum class Mode : std::uint8_t {
    in_turn,      // element i to lane i mod n
    keyed,        // as the plan's key says
    broadcast,    // a copy to each
    first_come,   // to a free lane, which may block for as long as it likes
    any_replica,  // batches to free lanes
    alternative,  // batches to the lane that the tuner has chosen
  };

  Split(Statement& owner, Mode mode, const Plan& plan, Channel& input) noexcept
      : Mover(owner), mode_(mode), plan_(plan), input_(&input) {}

  /// Makes this the split of a replicated region, which marks the end of each batch and ends the lanes.
  void serve(Region& region) noexcept { region_ = &region; }
  void add_lane(Channel& lane);
  /// Lets the tuner vary how many of the lanes get work. `group` is null if the compiler has not described it.
  void vary_replicas(StageRecord* group) noexcept;
  void let_choose(Contest& contest) noexcept { contest_ = &contest; }
  std::size_t working_lanes() const noexcept { return std::min(working_lanes_, lanes_.size()); }

  Channels inputs() const noexcept override { return {&input_, 1}; }
  Channels outputs() const noexcept override { return lanes_; }
  bool deals_to_free_lanes() const noexcept { return mode_ >= Mode::first_come; }
  Channel& input() const noexcept { return *input_; }
  /// The failure with which the split ended its lanes.
  const std::exception_ptr& failure() const noexcept { return failure_; }

  /// Deals nothing more, since the region has ended early.
  void stop();

  void launch() override;
  bool retune() override;
  std::size_t appetite() const override;
  Node* follower(bool is_above_writer) const override;
  void on_input(Channel& input) override;
  void on_room(Channel& lane) override;
  void on_abandoned(Channel& lane) override;
  void restore() override;
  Node* obstacle() const override;
  void list_awaited(std::vector<Node*>& awaited) const override;

 private:
  void advance(Lock& lock) override;
  void on_throw(Channel& lane, const std::exception_ptr& failure) override;
  void fail(const std::exception_ptr& failure);
  bool carry_out_copies(Lock& lock);
  void compute_keys(Lock& lock);
  bool deal();
  bool deal_to(std::size_t lane, std::size_t most);
  bool deal_copies(std::size_t most);
  bool deal_to_free_lane(std::size_t most);
  std::size_t batch_for(const Channel& lane, std::size_t available) const;
  void follow_replicas();
  bool choose_alternative();
  bool has_caught_up(std::size_t lane);
  void end_batch(std::size_t lane);
  void note_free(std::size_t lane);
  bool has_ended() const noexcept;

  Mode mode_;
  const Plan& plan_;
  Channel* input_;
  Region* region_ = nullptr;
  std::vector<Channel*> lanes_;
  std::size_t abandoned_lanes_ = 0;
  Channel* full_lane_ = nullptr;  // the one that dealing waits for
  std::size_t next_lane_ = 0;
  std::vector<std::uint32_t> keys_;  // the lanes of the next elements
  std::size_t keys_used_ = 0;
  std::vector<std::uint32_t> free_lanes_;
  std::vector<bool> is_free_;
  Channel* last_dealt_ = nullptr;

  bool varies_ = false;
  StageRecord* group_ = nullptr;
  std::size_t working_lanes_ = SIZE_MAX;   // the first so many
  Contest* contest_ = nullptr;             // its choice is `next_lane_`
  std::optional<std::size_t> challenger_;  // chosen, and waiting for that one to finish
  bool has_chosen_ = false;

  bool has_marked_prologues_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace sluice::detail
