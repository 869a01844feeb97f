// One instance of a filter. This class runs sources, tasks and filters that hold a statement, whose whole
// body is one step; WorkNode adds the work block.
#pragma once

#include <sluice/detail/abi.hpp>

#include <optional>

#include "../graph/graph.hpp"
#include "../sched/context.hpp"

namespace sluice::detail {

struct FilterSetup {
  const Plan* call;  // for its teleports
  Recipe* recipe;    // null for a conversion
  Start start;
  Replica replica;
  Channel* input;  // null if it is void
  Channel* output;
  StageRecord* stage = nullptr;
  const Account* accounts = nullptr;
  Verdict::Reach sends = Verdict::unknown_sends;
  unsigned labels = 0;
  bool is_rest_read = false;
  bool is_replicated = false;
};

class FilterNode : public Node {
 public:
  FilterNode(Statement& owner, const FilterSetup& setup);

  Channels inputs() const noexcept override { return {&setup_.input, setup_.input != nullptr ? 1U : 0U}; }
  Channels outputs() const noexcept override { return {&setup_.output, 1}; }

  void launch() override;
  bool can_run() const override { return true; }
  void step(Lock& lock) override;
  Cost cost() const override { return Cost::unbounded; }
  const char* name() const noexcept override { return name_; }
  void cancel() override;
  void interrupt() override;
  void restore() override { cancellation_.reset(); }
  Leaving leaving() const noexcept override { return Leaving::any_time; }  // it may never reach its statement
  bool has_started() const noexcept override { return state == State::running || state == State::finished; }
  bool has_read_by_statement() const noexcept override { return has_read_input_ && nested == nullptr; }
  Sends list_teleports(std::vector<const TeleportState*>& known) const override;

  /// Runs a statement of this filter's body that uses its streams. Takes the lock itself.
  /// Returns false if the filter has to leave.
  bool run_nested(Statement& inner, const Ends& ends);
  bool has_read_input() const noexcept { return has_read_input_; }

  /// Takes the lock itself.
  void name_teleports(std::span<TeleportState* const> teleports);

  const Context& context() const noexcept { return context_; }
  bool is_cancelled() const noexcept final { return cancellation_.requested(); }
  /// Nothing if no marks pass through it.
  virtual std::optional<Lane> lane() const noexcept;

 protected:
  /// Whether the code behind the reading statement is to run.
  virtual bool may_run_epilogue() const noexcept { return true; }

  bool is_conversion() const noexcept { return setup_.recipe == nullptr; }
  Channel& input() const noexcept { return *setup_.input; }
  Channel& output() const noexcept { return *setup_.output; }

  /// Runs the program's code without the lock, and keeps what it throws.
  template <class Code>
  void run_unlocked(Lock& lock, Code code) {
    const Graph::Unlocked unlocked(graph, lock);
    const ContextScope scope(context_);
    try {
      code();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    if (thrown_) make_failure_portable();
  }

  /// A remote filter throws the same on any rank. This runs the program's code.
  void make_failure_portable() noexcept;

  /// The same for a prologue, an epilogue or a whole body, whose time it books.
  template <class Code>
  void run_part(Lock& lock, Code code) {
    const Time started = prepare_to_run(lock);
    run_unlocked(lock, code);
    account_for_run(started);
  }

  /// Calls `visit` for the output, and for the channels into teleports.
  template <class Visit>
  void for_each_output(const Visit& visit) {
    visit(output());
    for (Channel* side : side_outputs) visit(*side);
  }

  Time prepare_to_run(Lock& lock);
  /// Returns how long the code has run.
  Nanoseconds account_for_run(Time started);
  void start_body(Lock& lock);
  /// Stops the input, destroys what waits in it, ends the output and finishes.
  void close_down(Lock& lock, const std::exception_ptr& failure);

  Instance instance_;
  std::exception_ptr thrown_;
  bool cancelled_ = false;

 private:
  friend struct Layout;

  StageRecord* crowded_stage() const;

  static void* thread_main(void* node);

  FilterSetup setup_;
  const char* name_;  // for a debugger; null for a conversion
  Cancellation cancellation_;
  Latch latch_;
  Context context_;
  std::vector<const TeleportState*> named_teleports_;
  bool has_read_input_ = false;
  std::exception_ptr upstream_failure_;  // which ended the statement that read the input
};

/// Null for a task, and for a chain or a loop that is a whole statement.
FilterNode* node_of(const Instance& instance) noexcept;

}  // namespace sluice::detail
