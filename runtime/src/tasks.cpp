#include "tasks.hpp"

#include <bit>
#include <optional>

#include "context.hpp"
#include "runtime.hpp"
#include "telemetry/tracepoints.hpp"

namespace sluice::detail {
namespace {

constexpr std::chrono::microseconds task_spin_time{50};

/// A thread that offers a few groups runs further small ones by itself. Thieves take the oldest tasks, which in a
/// recursion are the largest, so offering more would only cost time. What it keeps must be a small share for each core.
Offers& own_offers() noexcept {
  thread_local Offers offers{0, nullptr};
  if (offers.cancellations == nullptr)
    offers = {3 + static_cast<int>(std::bit_width(static_cast<unsigned>(settings().threads - 1))),
              &cancellation_count()};
  return offers;
}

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

/// The tasks of one statement.
class TaskGroup {
 public:
  /// `observed` is null unless a report or a trace is wanted.
  TaskGroup(std::span<const Task> tasks, StatementRecord* observed, const int* stages) noexcept
      : tasks_(tasks),
        observed_(observed),
        stages_(stages),
        cancellation_(current_context != nullptr ? current_context->cancellation : nullptr) {}

  bool has_unclaimed() const noexcept { return next_.load(std::memory_order_relaxed) < tasks_.size(); }

  /// The group counts as an offer of this thread until its last task is claimed.
  void count_as_offer() noexcept {
    offers_ = &own_offers();
    std::atomic_ref(offers_->wanted).fetch_sub(1, std::memory_order_relaxed);
  }

  const Task* claim() noexcept {
    const std::size_t index = next_.fetch_add(1, std::memory_order_relaxed);
    if (index + 1 == tasks_.size()) std::atomic_ref(offers_->wanted).fetch_add(1, std::memory_order_relaxed);
    return index < tasks_.size() ? &tasks_[index] : nullptr;
  }

  void run(const Task& task) noexcept {
    if (observed_ == nullptr) return run_body(task);
    const auto index = static_cast<int>(&task - tasks_.data());
    const TaskWatch watch(observed_->find(stages_ != nullptr ? stages_[index] : index));
    run_body(task);
  }

  void run_body(const Task& task) noexcept {
    Instance instance;
    if (observed_ == nullptr) instance.offers = &own_offers();
    Latch latch;
    const Context context{.instance = &instance, .outer = creator_, .cancellation = &cancellation_, .latch = &latch};
    const ContextScope scope(context);
    try {
      task.start(*task.recipe, instance);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      cancel();
    }
  }

  void cancel() noexcept { cancellation_.request(Cancellation::Cause::failure).request_stop(); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  // Guarded by the board's mutex.
  ListLinks<TaskGroup> links;
  std::atomic<int> thieves = 0;
  Worker* sleeper = nullptr;

 private:
  std::span<const Task> tasks_;
  StatementRecord* observed_;
  const int* stages_;
  const Context* creator_ = current_context;
  Offers* offers_ = nullptr;
  std::atomic<std::size_t> next_ = 0;
  Cancellation cancellation_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

class TaskBoard final : public Job, public std::enable_shared_from_this<TaskBoard> {
 public:
  explicit TaskBoard(Pool& pool) noexcept : pool_(pool) {}

  void offer(TaskGroup& group) {
    const Lock lock(mutex_);
    groups_.push_back(group);
    offers_.fetch_add(1, std::memory_order_relaxed);
    recruit();
  }

  /// Takes back a group whose tasks are all claimed, and waits for the thieves.
  void withdraw(TaskGroup& group, Worker& worker) {
    const auto is_done = [&] { return group.thieves.load(std::memory_order_relaxed) == 0; };
    if (!is_done()) spin_until(now() + task_spin_time, is_done);
    Lock lock(mutex_);
    groups_.remove(group);
    if (is_done()) return;
    group.sleeper = &worker;
    lock.unlock();
    pool_.sleep(worker);
  }

  void serve(Worker& worker) override {
    Lock lock(mutex_);
    while (TaskGroup* const group = find_work(lock)) {
      steal(lock, *group);
      const bool must_leave = pool_.wants_token() && !worker.is_lent();
      if (must_leave || has_seeker_) return recruit();
      has_seeker_ = true;
    }
    has_seeker_ = false;
  }

  bool is_essential() const noexcept override { return false; }

 private:
  TaskGroup* oldest_with_work() const noexcept {
    for (TaskGroup& group : groups_) {
      if (group.has_unclaimed()) return &group;
    }
    return nullptr;
  }

  TaskGroup* find_work(Lock& lock) {
    const Time deadline = now() + task_spin_time;
    for (bool in_time = true;;) {
      TaskGroup* const group = oldest_with_work();
      if (group != nullptr || !in_time) return group;
      const unsigned seen = offers_.load(std::memory_order_relaxed);
      lock.unlock();
      in_time =
          spin_until(deadline, [&] { return offers_.load(std::memory_order_relaxed) != seen; }) && now() < deadline;
      lock.lock();
    }
  }

  /// Runs tasks of one group for as long as it has any and the token is not wanted.
  void steal(Lock& lock, TaskGroup& group) {
    const Task* task = group.claim();
    ++group.thieves;
    has_seeker_ = false;
    recruit();
    lock.unlock();
    for (; task != nullptr; task = pool_.wants_token() ? nullptr : group.claim()) group.run(*task);
    lock.lock();
    if (--group.thieves == 0 && group.sleeper != nullptr) pool_.resume(*group.sleeper);
  }

  void recruit() {
    if (has_seeker_ || oldest_with_work() == nullptr) return;
    has_seeker_ = true;
    pool_.request(shared_from_this());
  }

  Pool& pool_;
  BriefMutex mutex_;
  IntrusiveList<TaskGroup, &TaskGroup::links> groups_;
  std::atomic<unsigned> offers_ = 0;
  bool has_seeker_ = false;  // one thread at most is requested or looking for work
};

void run_shared(TaskGroup& group) {
  Runtime& runtime = Runtime::get();
  const Pool::Membership membership(runtime.pool);
  auto& board = static_cast<TaskBoard&>(*runtime.task_board);
  group.count_as_offer();
  const Task* task = group.claim();
  board.offer(group);
  for (; task != nullptr; task = group.claim()) group.run(*task);
  std::optional<TaskWatch> waiting;
  if (runtime.session.is_observed()) waiting.emplace(nullptr);
  board.withdraw(group, *current_worker);
}

bool is_sequential(StatementRecord* record) noexcept {
  if (record == nullptr || record->mode == nullptr) return false;
  record->mode->note_use(/*looks_again=*/false);
  return record->mode->value() == Knob::sequential;
}

}  // namespace

std::shared_ptr<Job> make_task_board(Pool& pool) { return std::make_shared<TaskBoard>(pool); }

void run_tasks(const Task* tasks, std::size_t count, Site* site) { run_tasks({tasks, count}, site, nullptr); }

void run_cancelled_tasks(const Task* tasks, std::size_t count) noexcept {
  TaskGroup group({tasks, count}, nullptr, nullptr);
  group.cancel();
  for (const Task& task : std::span(tasks, count)) group.run(task);
}

void run_tasks(std::span<const Task> tasks, Site* site, const int* stages) {
  StatementRecord* const record = Session::record_of(site);
  TaskGroup group(tasks, record != nullptr && record->is_observed ? record : nullptr, stages);
  const bool is_wanted = std::atomic_ref(own_offers().wanted).load(std::memory_order_relaxed) > 0;
  const bool is_worth_sharing = tasks.size() > (is_wanted ? 1 : small_task_group);
  if (is_worth_sharing && !is_sequential(record)) {
    run_shared(group);
  } else {
    for (const Task& task : tasks) group.run(task);
  }
  if (current_context == nullptr) Runtime::note_outermost_end();
  group.rethrow_failure();
}

}  // namespace sluice::detail
