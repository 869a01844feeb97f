#include "pool.hpp"

#include <utility>

namespace sluice::detail {
namespace {

/// After this many ticks in the queue, a demand makes running threads take turns.
constexpr Tick time_slice = long_tick;

/// After this many, it gets a token beyond the limit: the running threads may be spinning on it.
constexpr Tick rescue_delay = 250;

/// Work that cannot hang for lack of threads gets none beyond this many blocked ones.
constexpr std::size_t most_threads_for_optional_work = 512;

constexpr std::chrono::seconds surplus_thread_lifetime{2};

}  // namespace

Pool::Membership::Membership(Pool& pool) : pool_(pool) {
  if (current_worker != nullptr) return;
  current_worker = &own_;
  // The thread is running already, so it takes its token even beyond the limit.
  const Guard guard(pool_.mutex_);
  pool_.grant(own_);
  pool_.dispatch();
}

Pool::Membership::~Membership() {
  if (current_worker != &own_) return;
  current_worker = nullptr;
  const Guard guard(pool_.mutex_);
  pool_.withdraw(own_);
  pool_.dispatch();
}

void Pool::request(std::shared_ptr<Job> job) {
  const Guard guard(mutex_);
  Demand& demand = job->demand_;
  demand.job = std::move(job);
  enqueue(demand);
  dispatch();
}

void Pool::sleep(Worker& worker) {
  Guard guard(mutex_);
  if (std::exchange(worker.resumed_early_, false)) return;
  worker.asleep_ = true;
  await_token(guard, worker);
}

void Pool::resume(Worker& worker) {
  const Guard guard(mutex_);
  if (!std::exchange(worker.asleep_, false)) {
    worker.resumed_early_ = true;
    return;
  }
  enqueue(worker.demand_);
  dispatch();
}

void Pool::yield(Worker& worker) {
  Guard guard(mutex_);
  enqueue(worker.demand_);
  await_token(guard, worker);
}

void Pool::lend(Worker& worker) {
  if (worker.is_lent()) return;
  const Guard guard(mutex_);
  if (worker.token_.exchange(Worker::Token::lent) == Worker::Token::held) --running_;
  worker.sampled_at_ = {};
  dispatch();
}

void Pool::reclaim(Worker& worker) {
  if (worker.is_lent()) yield(worker);
}

void Pool::set_limit(int limit) {
  const Guard guard(mutex_);
  limit_ = limit;
  dispatch();
}

bool Pool::inspect() {
  const Guard guard(mutex_);
  const Time time = now();
  const bool samples_lent = heartbeat_.tick() % time_slice == 0;  // there may be thousands of them
  for (Worker& worker : busy_) {
    if (worker.is_lent() ? samples_lent : !demands_.empty()) sample(worker, time);
  }
  start_error_ = 0;  // try again
  dispatch();

  for (Demand& demand : demands_) {
    const Tick waited = heartbeat_.tick() - demand.since;
    time_slice_over_ = time_slice_over_ || waited >= time_slice;
    if (demand.worker == nullptr && demand.job->urgency() != Job::Urgency::spun_on) continue;
    if (waited >= rescue_delay) satisfy(demand);
    break;
  }
  dispatch();
  return !demands_.empty();
}

/// Compares the thread's CPU time with the clock, to see whether it deserves a token.
void Pool::sample(Worker& worker, Time time) {
  constexpr std::chrono::milliseconds stale{50};
  const Nanoseconds cpu = worker.probe_.cpu_time();
  const Nanoseconds used = cpu - std::exchange(worker.sampled_cpu_, cpu);
  const Nanoseconds elapsed = time - std::exchange(worker.sampled_at_, time);
  if (elapsed > stale) return;
  const bool mostly_running = used > elapsed / 2;
  if (worker.is_lent() && mostly_running) {
    worker.token_ = Worker::Token::held;
    ++running_;
  } else if (!worker.is_lent() && !mostly_running && worker.probe_.is_asleep()) {
    worker.token_ = Worker::Token::lent;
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
  Guard guard(mutex_);
  Demand& first = *starting_.front();
  starting_.remove(first);
  worker.job_ = std::move(first.job);
  --running_;  // the token that was kept for this thread
  grant(worker);
  do {
    std::shared_ptr<Job> job = std::move(worker.job_);
    guard.unlock();
    job->serve(worker);
    job.reset();
    guard.lock();
  } while (await_job(guard, worker));
  current_worker = nullptr;
}

/// Returns false if the thread is no longer needed.
bool Pool::await_job(Guard& guard, Worker& worker) {
  withdraw(worker);
  idle_.push_front(worker);
  dispatch();
  const auto has_job = [&] { return worker.job_ != nullptr; };
  if (worker.granted_.wait_for(guard, surplus_thread_lifetime, has_job)) return true;
  if (std::cmp_greater(idle_.size(), limit_)) {
    idle_.remove(worker);
    return false;
  }
  worker.granted_.wait(guard, has_job);
  return true;
}

void Pool::await_token(Guard& guard, Worker& worker) {
  withdraw(worker);
  dispatch();
  worker.granted_.wait(guard, [&] { return worker.token_ != Worker::Token::none; });
}

void Pool::grant(Worker& worker) {
  ++running_;
  worker.token_ = Worker::Token::held;
  worker.sampled_at_ = {};
  busy_.push_back(worker);
  worker.granted_.notify_one();
}

void Pool::withdraw(Worker& worker) {
  if (worker.token_.exchange(Worker::Token::none) == Worker::Token::held) --running_;
  busy_.remove(worker);
}

void Pool::enqueue(Demand& demand) {
  demand.since = heartbeat_.tick();
  demands_.push_back(demand);
  if (demand.worker != nullptr) ++sleepers_queued_;
}

/// Gives a queued demand a token and, if it needs one, a thread. Returns false if there is no thread.
bool Pool::satisfy(Demand& demand) {
  Worker* worker = demand.worker;
  if (worker != nullptr) {
    --sleepers_queued_;
  } else if (!idle_.empty()) {
    worker = idle_.front();
    idle_.remove(*worker);
    worker->job_ = std::move(demand.job);
  } else {
    const bool is_optional = demand.job->urgency() == Job::Urgency::optional;
    if (is_optional && busy_.size() >= most_threads_for_optional_work + limit_) return false;
    pthread_t thread{};
    if (start_error_ == 0) start_error_ = start_thread(thread, thread_main, this);
    if (start_error_ != 0) return false;
  }
  demands_.remove(demand);
  time_slice_over_ = false;
  if (worker != nullptr) {
    grant(*worker);
  } else {
    starting_.push_back(demand);
    ++running_;
  }
  return true;
}

void Pool::dispatch() {
  for (Demand* demand = demands_.front(); demand != nullptr && running_ < limit_;) {
    satisfy(*std::exchange(demand, demand->links.next));
  }
  if (!demands_.empty()) heartbeat_.touch();

  Pressure pressure = sleepers_queued_ > 0 ? Pressure::low : Pressure::none;
  if (running_ > limit_ || (time_slice_over_ && running_ == limit_)) pressure = Pressure::high;
  if (pressure_.load(std::memory_order_relaxed) != pressure) pressure_.store(pressure, std::memory_order_relaxed);
}

}  // namespace sluice::detail
