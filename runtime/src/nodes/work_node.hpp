// An instance of a filter with a work block: a prologue, one step for each batch, and an epilogue.
// In a region it also runs a filter that reads through a statement, whose whole body then counts as its prologue.
#pragma once

#include "../sched/tracker.hpp"
#include "filter_node.hpp"

namespace sluice::detail {

class WorkNode final : public FilterNode {
 public:
  /// `region` is null unless the filter is replicated.
  WorkNode(Statement& owner, const FilterSetup& setup, Region* region, LanePosition position)
      : FilterNode(owner, setup),
        region_(region),
        position_(position),
        batch_knob_(setup.stage != nullptr ? setup.stage->batch : nullptr),
        fuse_knob_(setup.stage != nullptr ? setup.stage->fuse : nullptr) {}

  bool can_run() const override;
  void step(Lock& lock) override;
  Cost cost() const override;
  void restore() override;
  bool has_started() const noexcept override { return phase_ != Phase::unstarted; }
  void hurry() noexcept override { ask_to_stop(tracker_); }
  std::optional<Position> cut_batch() noexcept override;
  void obey(const Halt& halt) noexcept override;
  Leaving leaving() const noexcept override;

  void on_room(Channel& channel) override;

  /// What a Doorbell has set up, in the prologue.
  struct Bell {
    bool (*answer)(const void* context) = nullptr;
    const void* context = nullptr;
  } bell;
  /// Has the bell answered before the next batch. It needs a stripe of the lock.
  void ring();

  // For a body on its own thread, whose work block is a loop that calls these. They take the lock themselves.
  bool refill();
  bool reads_on();
  bool reaches_epilogue();
  bool reaches_label();

 private:
  enum class Phase : std::uint8_t { unstarted, working, halted, ending };

  std::optional<Lane> lane() const noexcept override;
  bool may_run_epilogue() const noexcept override { return runs_epilogue_; }
  void start(Lock& lock);
  void answer_bell(Lock& lock);
  void end(Lock& lock);
  void leave(Exit exit);
  Exit exit_of_action() const noexcept;
  bool has_batch() const;
  bool fuses() const;
  std::size_t next_batch(std::size_t room, std::size_t available) const;
  void follow_input();
  void begin_batch(Position last);
  bool begin_run();
  std::size_t count_single_batches(std::size_t most);
  std::size_t cut_at_followed(std::size_t count) noexcept;
  void end_run();
  void run_batches(Lock& lock);
  Nanoseconds run_batch(Lock& lock, Position last);
  void end_batch(Nanoseconds time);
  bool await_batch(Lock& lock);

  Region* region_;
  LanePosition position_;
  const Knob* batch_knob_;
  const Knob* fuse_knob_;
  Phase phase_ = Phase::unstarted;
  bool takes_input_ = true;  // false once the work block can no longer run; input is then dropped
  bool runs_epilogue_ = true;
  bool has_left_action_ = false;  // and is yet to ask whether its epilogue runs
  Atomic<bool> is_rung_ = false;
  std::exception_ptr failure_;
  BatchSize batch_size_;

  /// The batch in hand. The action loop gets it in *runs*, each of which lies side by side and ends at the next mark.
  struct Claim {
    bool is_open = false;
    std::size_t most = 0;
    std::size_t done = 0;
    Position output_start = 0;
    Time started;
    Time birth;               // of its oldest element, if the statement has a latency goal
    Span run;                 // empty between runs
    bool marks_each = false;  // instead, each element of the run has a mark behind it
  } claim_;

  alignas(cache_line) Tracker tracker_;
};

}  // namespace sluice::detail
