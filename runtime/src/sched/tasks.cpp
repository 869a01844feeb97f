#include "tasks.hpp"

#include <algorithm>
#include <optional>

#include "../support/platform.hpp"
#include "../telemetry/tracepoints.hpp"
#include "context.hpp"
#include "fresh_stack.hpp"
#include "runtime.hpp"
#include "task_board.hpp"

namespace sluice::detail {
namespace {

/// A recursion that has gone through the same place of its group this often is taken to go on there.
constexpr int shortest_spine = 8;

/// With no more groups than this on it, a stack is short for other reasons, as in a fiber.
constexpr int few_nested_groups = 16;
thread_local int nested_groups = 0;

/// Books a task while it lives. The time of the tasks that it runs or waits for is not its own.
class TaskWatch {
 public:
  explicit TaskWatch(StageRecord* stage) noexcept : stage_(stage), outer_inner_time_(std::exchange(inner_time, {})) {
    if (stage_ != nullptr) tracepoints::stage_begin(stage_->name);
  }
  TaskWatch(const TaskWatch&) = delete;
  TaskWatch& operator=(const TaskWatch&) = delete;

  ~TaskWatch() {
    const Time end = now();
    const Nanoseconds own = end - start_ - std::exchange(inner_time, outer_inner_time_ + (end - start_));
    if (stage_ == nullptr) return;
    tracepoints::stage_end(stage_->name);
    Session& session = Session::get();
    session.note_start(*stage_, end - own);
    session.note_end(*stage_, end);
    stage_->meter.add_time(own);
    if (Trace* const trace = session.trace()) trace->add(stage_, thread_number(), start_, end);
  }

 private:
  static inline thread_local Nanoseconds inner_time{};

  StageRecord* stage_;
  Nanoseconds outer_inner_time_;
  Time start_ = now();
};

unsigned traits_of(std::span<const Task> tasks) noexcept {
  unsigned traits = 0;
  for (const Task& task : tasks) traits |= task.recipe->traits;
  return traits;
}

/// The tasks of one statement.
class TaskGroup final : public Forkable {
 public:
  /// `observed` is null unless a report or a trace is wanted.
  TaskGroup(std::span<const Task> tasks, StatementRecord* observed, const int* stages) noexcept
      : Forkable(tasks.size(), traits_of(tasks)),
        tasks_(tasks),
        observed_(observed),
        stages_(stages),
        cancellation_(current_context != nullptr ? current_context->cancellation : nullptr) {}

  void run(std::size_t piece) noexcept override {
    std::optional<TaskWatch> watch;
    if (observed_ != nullptr)
      watch.emplace(observed_->find(stages_ != nullptr ? stages_[piece] : static_cast<int>(piece)));
    Instance instance;
    if (observed_ == nullptr) instance.offers = &own_offers();
    instance.place = static_cast<unsigned>(piece);
    instance.depth = piece == place() ? depth() + 1 : 0;
    Latch latch;
    const Context context{.instance = &instance, .outer = creator_, .cancellation = &cancellation_, .latch = &latch};
    const ContextScope scope(context);
    ++nested_groups;
    try {
      tasks_[piece].start(*tasks_[piece].recipe, instance);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      cancel();
    }
    --nested_groups;
  }

  void run_in_turn() noexcept {
    for (std::size_t piece = 0; piece < count(); ++piece) run(piece);
  }

  // Those of the task that holds the statement.
  int depth() const noexcept { return depth_; }
  std::size_t place() const noexcept { return place_; }

  void cancel() noexcept { cancellation_.request(Cancellation::Cause::failure).request_stop(); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::span<const Task> tasks_;
  StatementRecord* observed_;
  const int* stages_;
  const Context* creator_ = current_context;
  const int depth_ = creator_ != nullptr ? creator_->instance->depth : 0;
  const unsigned place_ = creator_ != nullptr ? creator_->instance->place : 0;
  Cancellation cancellation_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

bool is_sequential(StatementRecord* record) noexcept {
  if (record == nullptr || record->mode == nullptr) return false;
  record->mode->note_use(/*looks_again=*/false);
  return record->mode->value() == Knob::sequential;
}

}  // namespace

void run_tasks(const Task* tasks, std::size_t count, Site* site) { run_tasks({tasks, count}, site, nullptr); }

void run_cancelled_tasks(const Task* tasks, std::size_t count) noexcept {
  TaskGroup group({tasks, count}, nullptr, nullptr);
  group.cancel();
  group.run_in_turn();
}

void run_tasks(std::span<const Task> tasks, Site* site, const int* stages) {
  StatementRecord* const record = Session::record_of(site);
  TaskGroup group(tasks, record != nullptr && record->is_observed ? record : nullptr, stages);
  if (group.depth() >= shortest_spine && group.place() < tasks.size() && !group.may_wait()) group.spine = group.place();
  const bool is_wanted = std::atomic_ref(own_offers().wanted).load(std::memory_order_relaxed) > 0 ||
                         group.depth() >= deepest_balanced_recursion;
  const bool is_worth_sharing = tasks.size() > (is_wanted ? 1 : small_task_group);
  const bool is_shared =
      (is_worth_sharing && !is_sequential(record) && Session::get().threads() > 1) || group.may_wait();
  const bool needs_stack = nested_groups > few_nested_groups && !has_stack_room();
  std::optional<TaskWatch> waiting;  // which keeps the time until the join out of the enclosing task's
  if (record != nullptr && record->is_observed && (is_shared || needs_stack)) waiting.emplace(nullptr);
  const auto run_all = [&] { is_shared ? fork_and_join(group) : group.run_in_turn(); };
  if (!needs_stack || !run_on_fresh_stack(run_all)) run_all();
  waiting.reset();
  if (current_context == nullptr) Runtime::note_outermost_end();
  group.rethrow_failure();
}

}  // namespace sluice::detail
