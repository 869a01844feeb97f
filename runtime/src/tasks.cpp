#include "tasks.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "context.hpp"
#include "environment.hpp"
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

  /// Whether any of the tasks has one of these traits.
  bool has_trait(unsigned traits) const noexcept {
    return std::ranges::any_of(tasks_, [&](const Task& task) { return (task.recipe->traits & traits) != 0; });
  }

  /// Whether one task may wait for another, so that they must not run in turn.
  bool may_wait() const noexcept { return tasks_.size() > 1 && has_trait(may_block | may_spin); }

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

/// A group while other threads may take its tasks.
struct Offer {
  explicit Offer(TaskGroup& tasks) noexcept : group(tasks) {}

  TaskGroup& group;
  const bool may_wait = group.may_wait();
  const bool may_spin = may_wait && group.has_trait(Trait::may_spin);
  Worker& owner = *current_worker;
  const Environment environment;
  const SignalMask signal_mask = SignalMask::of_this_thread();

  // Guarded by the board's mutex.
  ListLinks<Offer> links;
  std::atomic<int> thieves = 0;
  bool is_owner_asleep = false;
};

class TaskBoard final : public Job, public std::enable_shared_from_this<TaskBoard> {
 public:
  explicit TaskBoard(Pool& pool) noexcept : pool_(pool) {}

  void post(Offer& offer) {
    const Lock lock(mutex_);
    offers_.push_back(offer);
    posted_.fetch_add(1, std::memory_order_relaxed);
    waiting_offers_ += offer.may_wait ? 1 : 0;
    spinning_offers_ += offer.may_spin ? 1 : 0;
    recruit();
  }

  /// Takes back a group whose tasks are all claimed, and waits for the thieves.
  void withdraw(Offer& offer) {
    const auto is_done = [&] { return offer.thieves.load(std::memory_order_relaxed) == 0; };
    if (!is_done()) spin_until(now() + task_spin_time, is_done);
    Lock lock(mutex_);
    offers_.remove(offer);
    waiting_offers_ -= offer.may_wait ? 1 : 0;
    spinning_offers_ -= offer.may_spin ? 1 : 0;
    if (is_done()) return;
    offer.is_owner_asleep = true;
    lock.unlock();
    pool_.sleep(offer.owner);
  }

  void serve(Worker& worker) override {
    Lock lock(mutex_);
    while (Offer* const offer = find_work(lock)) {
      steal(lock, *offer);
      const bool must_leave = pool_.wants_token() && !worker.is_lent();
      if (must_leave || has_seeker_) return recruit();
      has_seeker_ = true;
    }
    has_seeker_ = false;
  }

  Urgency urgency() const noexcept override {
    if (spinning_offers_ > 0) return Urgency::spun_on;
    return waiting_offers_ > 0 ? Urgency::slept_on : Urgency::optional;
  }

 private:
  /// The oldest tasks are the largest. But a thread that is held up is most likely waiting for a task of its newest
  /// group, and taking older ones first would start a thread for each leaf of a recursion before any could finish.
  Offer* best_offer(bool is_rescue) const noexcept {
    Offer* best = nullptr;
    for (Offer& offer : offers_) {
      if (!offer.group.has_unclaimed()) continue;
      if (waiting_offers_ == 0) return &offer;
      const bool may_be_awaited = (offer.may_wait && offer.owner.is_lent()) || (offer.may_spin && is_rescue);
      if (best == nullptr || may_be_awaited) best = &offer;
    }
    return best;
  }

  Offer* find_work(Lock& lock) {
    const Time deadline = now() + task_spin_time;
    for (bool in_time = true;;) {
      Offer* const offer = best_offer(/*is_rescue=*/pool_.insists_on_token());
      if (offer != nullptr || !in_time) return offer;
      const unsigned seen = posted_.load(std::memory_order_relaxed);
      lock.unlock();
      in_time =
          spin_until(deadline, [&] { return posted_.load(std::memory_order_relaxed) != seen; }) && now() < deadline;
      lock.lock();
    }
  }

  /// Runs tasks of one group for as long as it has any and the token is not wanted.
  void steal(Lock& lock, Offer& offer) {
    TaskGroup& group = offer.group;
    const Task* task = group.claim();
    ++offer.thieves;
    has_seeker_ = false;
    recruit();
    lock.unlock();
    {
      Environment::clear_flags();
      const Environment::Scope environment(offer.environment);
      BorrowedSignalMask mask(offer.signal_mask);
      mask.take();
      for (; task != nullptr; task = pool_.wants_token() ? nullptr : group.claim()) group.run(*task);
    }
    lock.lock();
    if (--offer.thieves == 0 && offer.is_owner_asleep) pool_.resume(offer.owner);
  }

  void recruit() {
    if (has_seeker_ || best_offer(/*is_rescue=*/false) == nullptr) return;
    has_seeker_ = true;
    pool_.request(shared_from_this());
  }

  Pool& pool_;
  BriefMutex mutex_;
  IntrusiveList<Offer, &Offer::links> offers_;
  std::atomic<unsigned> posted_ = 0;
  std::atomic<int> waiting_offers_ = 0;  // these two are read without the mutex
  std::atomic<int> spinning_offers_ = 0;
  bool has_seeker_ = false;  // one thread at most is requested or looking for work
};

void run_shared(TaskGroup& group) {
  Runtime& runtime = Runtime::get();
  const Pool::Membership membership(runtime.pool);
  auto& board = static_cast<TaskBoard&>(*runtime.task_board);
  Offer offer(group);
  group.count_as_offer();
  const Task* task = group.claim();
  board.post(offer);
  for (; task != nullptr; task = group.claim()) group.run(*task);
  std::optional<TaskWatch> waiting;
  if (runtime.session.is_observed()) waiting.emplace(nullptr);
  board.withdraw(offer);
  offer.environment.collect_flags();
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
  if ((is_worth_sharing && !is_sequential(record)) || group.may_wait()) {
    run_shared(group);
  } else {
    for (const Task& task : tasks) group.run(task);
  }
  if (current_context == nullptr) Runtime::note_outermost_end();
  group.rethrow_failure();
}

}  // namespace sluice::detail
