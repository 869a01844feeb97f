#include "pool.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "../support/invariant.hpp"
#include "../support/platform.hpp"
#include "../support/settings.hpp"

namespace sluice::detail {
namespace {

/// After this many ticks in the queue, an urgent demand makes running threads take turns.
constexpr Tick time_slice = long_tick;

/// After this many, it gets a token beyond the limit: the running threads may be spinning on it.
constexpr Tick rescue_delay = 250;

/// Work that cannot hang for lack of threads gets none beyond this many blocked ones.
constexpr std::size_t most_threads_for_optional_work = 512;

/// Returns false if the deadline comes first.
bool await_change(const Atomic<std::uint32_t>& word, std::uint32_t value, Time deadline = never) noexcept {
  while (word == value) {
    if (deadline != never && now() >= deadline) return false;
    futex_wait(word.word(), value, deadline);
  }
  return true;
}

}  // namespace

Pool::Section::Section(Pool& pool) noexcept : pool_(pool) {
  pool_.mutex_.lock();
  stopwatch_.start();
}

Pool::Section::~Section() {
  pool_.dispatch(*this);
  stopwatch_.stop(Statistic::locked_nanoseconds);
  pool_.mutex_.unlock();
  if (wake_count_ > 0 || threads_to_start_ > 0) share_affinity();
  for (const auto* word : std::span(wakes_).first(wake_count_)) futex_wake(word);
  for (int i = 0; i < threads_to_start_; ++i) {
    pthread_t thread{};
    if (const int error = start_thread(thread, thread_main, &pool_)) pool_.note_failed_start(error);
  }
}

void Pool::Section::wake_later(Worker& worker) noexcept {
  if (&worker == current_worker) return;
  if (wake_count_ == wakes_.size()) return futex_wake(&worker.token_.word());
  wakes_[wake_count_++] = &worker.token_.word();
}

Pool::Membership::Membership(Pool& pool) noexcept : pool_(pool) {
  if (current_worker != nullptr) return;
  current_worker = &own_;
  // The thread is running already, so it takes its token even beyond the limit.
  const Section section(pool_);
  ++pool_.members_;
  pool_.grant(own_);
}

Pool::Membership::~Membership() {
  if (current_worker != &own_) return;
  current_worker = nullptr;
  const Section section(pool_);
  --pool_.members_;
  pool_.withdraw(own_);
}

Pool::SpareToken::SpareToken(Pool& pool) noexcept : pool_(pool) {
  const Section section(pool_);
  ++pool_.spare_tokens_;
}

Pool::SpareToken::~SpareToken() {
  const Section section(pool_);
  --pool_.spare_tokens_;
}

void Pool::request(std::shared_ptr<Job> job) noexcept {
  const Section section(*this);
  Demand& demand = job->demand_;
  SLUICE_ASSERT(demand.job == nullptr);
  demand.job = std::move(job);
  enqueue(demand);
}

bool Pool::retract(Job& job) noexcept {
  const Section section(*this);
  Demand& demand = job.demand_;
  if (!std::exchange(demand.is_queued, false)) return false;
  demands_.remove(demand);
  demand.job = nullptr;
  time_slice_over_ = false;
  return true;
}

void Pool::park(Worker& worker) noexcept {
  {
    const Section section(*this);
    if (std::exchange(worker.is_unparked_early_, false)) return;
    worker.is_parked_ = true;
    withdraw(worker);
  }
  await_change(worker.token_, Worker::none);
}

void Pool::unpark(Worker& worker) noexcept {
  Section section(*this);
  SLUICE_ASSERT(!worker.is_unparked_early_);
  if (!std::exchange(worker.is_parked_, false)) {
    worker.is_unparked_early_ = true;
    return;
  }
  enqueue(worker.demand_);
  // Most often it is a source that refills its channel and parks again. If a worker first gave up its token, a core
  // would be idle while the source wakes. With a thread for each core, the system keeps to the limit anyway.
  if (running_ == eager_limit() && running_ >= cores() && sleepers_queued_ == 1) satisfy(section, worker.demand_);
}

void Pool::yield(Worker& worker) noexcept {
  {
    const Section section(*this);
    withdraw(worker);
    enqueue(worker.demand_);
  }
  await_change(worker.token_, Worker::none);
}

void Pool::lend(Worker& worker) noexcept {
  if (worker.is_lent()) return;
  const Section section(*this);
  if (worker.token_.exchange(Worker::lent) == Worker::held) --running_;
  worker.sampled_at_ = {};
}

void Pool::reclaim(Worker& worker) noexcept {
  if (worker.is_lent()) yield(worker);
}

bool Pool::is_in_use() noexcept {
  const Section section(*this);
  return members_ > 0 || running_ > 0 || !busy_.empty();
}

void Pool::set_limit(int limit) noexcept {
  const Section section(*this);
  limit_ = limit;
}

int Pool::cores() const noexcept { return settings().cores + spare(); }

/// More threads than cores only take time from each other. So those beyond get a token only for work that starves.
int Pool::eager_limit() const noexcept { return settings().is_chaotic() ? limit() : std::min(limit(), cores()); }

bool Pool::inspect() noexcept {
  Section section(*this);
  const Time time = now();
  const bool samples_lent = time >= next_sample_of_lent_;
  for (Worker& worker : busy_) {
    if (worker.is_lent() ? samples_lent : !demands_.empty()) sample(worker, time);
  }
  // There may be thousands of them.
  if (samples_lent)
    next_sample_of_lent_ = time + std::max<Nanoseconds>(std::chrono::milliseconds(3), 16 * (now() - time));
  start_error_.refresh(0);  // try again
  dispatch(section);

  for (Demand& demand : demands_) {
    const Job::Urgency urgency = demand.worker != nullptr ? Job::Urgency::spun_on : demand.job->urgency();
    if (urgency < Job::Urgency::slept_on) demand.since = heartbeat_.tick();
    const Tick waited = heartbeat_.tick() - demand.since;
    if (waited < time_slice) continue;
    time_slice_over_ = true;
    if (running_ >= limit() && urgency != Job::Urgency::spun_on) continue;
    if (running_ < limit() || waited >= rescue_delay) satisfy(section, demand);
    break;
  }
  return !demands_.empty();
}

/// Compares the thread's CPU time with the clock, to see whether it deserves a token.
void Pool::sample(Worker& worker, Time time) noexcept {
  constexpr std::chrono::milliseconds stale{50};
  const Nanoseconds cpu = worker.probe_.cpu_time();
  const Nanoseconds used = cpu - std::exchange(worker.sampled_cpu_, cpu);
  const Nanoseconds elapsed = time - std::exchange(worker.sampled_at_, time);
  if (elapsed > stale) return;
  const bool mostly_running = used > elapsed / 2;
  if (worker.is_lent() && mostly_running) {
    worker.token_ = Worker::held;
    ++running_;
  } else if (!worker.is_lent() && !mostly_running && worker.probe_.is_asleep()) {
    worker.token_ = Worker::lent;
    --running_;
  }
}

void* Pool::thread_main(void* pool) {
  pthread_detach(pthread_self());
  static_cast<Pool*>(pool)->work();
  return nullptr;
}

void Pool::work() {
  Worker worker;
  current_worker = &worker;
  {
    const Section section(*this);
    Demand& first = *starting_.front();
    starting_.remove(first);
    worker.job_ = std::move(first.job);
    --running_;  // the token that was kept for this thread
    grant(worker);
  }
  do {
    adopt_shared_affinity();
    std::exchange(worker.job_, nullptr)->serve(worker);
  } while (await_job(worker));
  current_worker = nullptr;
}

void Pool::note_failed_start(int error) noexcept {
  const Section section(*this);
  start_error_ = error;
  Demand& demand = *starting_.back();
  starting_.remove(demand);
  demands_.push_front(demand);
  demand.is_queued = true;
  --running_;
}

/// Returns false if the thread is no longer needed.
bool Pool::await_job(Worker& worker) noexcept {
  {
    const Section section(*this);
    withdraw(worker);
    idle_.push_front(worker);
  }
  if (await_change(worker.token_, Worker::none, now() + idle_thread_lifetime)) return true;
  const Section section(*this);
  if (worker.token_ != Worker::none) return true;
  idle_.remove(worker);
  return false;
}

void Pool::grant(Worker& worker) noexcept {
  SLUICE_ASSERT(worker.token_ == Worker::none);
  ++running_;
  worker.sampled_at_ = {};
  busy_.push_back(worker);
  worker.token_ = Worker::held;
}

void Pool::withdraw(Worker& worker) noexcept {
  SLUICE_ASSERT(worker.token_ != Worker::none);
  if (worker.token_.exchange(Worker::none) == Worker::held) --running_;
  busy_.remove(worker);
}

void Pool::enqueue(Demand& demand) noexcept {
  demand.since = heartbeat_.tick();
  demands_.push_back(demand);
  demand.is_queued = true;
  if (demand.worker != nullptr) ++sleepers_queued_;
}

/// Gives a queued demand a token and, if it needs one, a thread. Returns false if there is no thread.
bool Pool::satisfy(Section& section, Demand& demand) noexcept {
  Worker* worker = demand.worker;
  if (worker != nullptr) {
    --sleepers_queued_;
  } else if (!idle_.empty()) {
    worker = idle_.front();
    idle_.remove(*worker);
    worker->job_ = std::move(demand.job);
  } else {
    const bool is_optional = demand.job->urgency() == Job::Urgency::optional;
    if (start_error_ != 0 || (is_optional && busy_.size() >= most_threads_for_optional_work + limit())) return false;
  }
  demands_.remove(demand);
  demand.is_queued = false;
  time_slice_over_ = false;
  if (worker != nullptr) {
    grant(*worker);
    section.wake_later(*worker);
  } else {
    starting_.push_back(demand);
    ++running_;
    section.start_thread_later();
  }
  return true;
}

void Pool::dispatch(Section& section) noexcept {
  for (Demand* demand = demands_.front(); demand != nullptr && running_ < eager_limit();)
    satisfy(section, *std::exchange(demand, demand->links.next));
  if (!demands_.empty()) heartbeat_.touch();

  Pressure pressure = running_ > eager_limit() - spare() ? Pressure::slight : Pressure::none;
  if (sleepers_queued_ > 0 || running_ > eager_limit() + 1) pressure = Pressure::low;
  const int tolerated = limit() >= cores() ? limit() + 1 : limit();  // see unpark()
  if (running_ > tolerated || (time_slice_over_ && running_ >= limit())) pressure = Pressure::high;
  pressure_.refresh(pressure);
  is_fully_booked_.refresh(!demands_.empty());
  has_lent_tokens_.refresh(std::cmp_greater(busy_.size() + starting_.size(), running_));
}

}  // namespace sluice::detail
