// Merges several lanes into one stream, or waits for lanes whose output is void.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mover.hpp"
#include "region.hpp"

namespace sluice::detail {

class Split;

/// The nodes of one lane, by their numbers in the statement.
struct NodeRange {
  std::size_t begin;
  std::size_t end;
};

class Join final : public Mover {
 public:
  enum class Mode : std::uint8_t {
    in_turn,     // one element from each lane that has not ended
    first_come,  // whatever is there
    ordered,     // the batches of a region, as they were dealt
  };

  /// `split` is null if the lanes have no input, and `region` unless they are replicas of work blocks.
  Join(Statement& owner, Mode mode, Channel& output, const Split* split, std::unique_ptr<Region> region);

  void add_lane(Channel& lane, NodeRange nodes);

  Channels inputs() const noexcept override { return lanes_; }
  Channels outputs() const noexcept override { return {&output_, 1}; }

  void launch() override;
  void on_input(Channel& lane) override;
  void on_room(Channel& output) override;
  void restore() override;
  void list_awaited(std::vector<Node*>& awaited) const override;
  bool waits_elsewhere(const Channel& lane) const override;
  bool is_starved() const override;
  const Channel* awaited_turn() const noexcept override { return mode_ == Mode::in_turn ? awaited_ : nullptr; }
  bool unstick() override;
  void join_first_come() override;

 private:
  friend struct Layout;

  void advance(Lock& lock) override;
  void wind_up(Lock& lock) override;
  void on_throw(Channel& output, const std::exception_ptr& failure) override;
  void take_in_turn();
  void take_first_come();
  void take_in_order();
  bool take_from(Channel& lane, std::size_t most);
  void lend_to_full_lanes();
  void pass_on(const Halt& halt);
  void retire(Channel& lane);
  void note_news(std::size_t lane);
  void note_failure(const Channel& lane);
  bool carries(std::size_t lane, const std::exception_ptr& failure) const;
  const Halt* find_halt() const;

  Mode mode_;
  Channel* output_;
  const Split* split_;
  std::unique_ptr<Region> region_;
  std::vector<Channel*> lanes_;
  std::vector<NodeRange> nodes_;
  std::size_t open_lanes_ = 0;
  std::vector<bool> is_retired_;
  Channel* awaited_ = nullptr;  // the empty lane whose turn it is
  Channel* halted_ = nullptr;   // the drained lane whose halt is next

  std::vector<std::uint32_t> next_open_;  // in_turn: the ring of open lanes
  std::size_t previous_ = 0;              // in_turn: the lane before the one whose turn it is
  std::vector<std::uint32_t> with_news_;  // first_come: the lanes to look at
  std::vector<bool> has_news_;
  std::size_t last_lane_ = 0;  // ordered: the lane whose epilogue is being passed on

  /// in_turn: a time in which the join has not run although a lane is full.
  struct Standstill {
    Time since;
    Time next_loan;
  };
  std::optional<Standstill> standstill_;
  std::optional<std::size_t> least_resident_;  // the process's memory without a backlog, as far as that was seen

  std::exception_ptr failure_;
  std::exception_ptr thrown_;  // by a move into the output
  bool failed_here_ = false;   // in a lane, not before the split
};

}  // namespace sluice::detail
