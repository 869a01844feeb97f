// The threads that run stream work, and the tokens that limit how many of them run at once. A thread comes here only to
// park and to be woken, never between two batches or two tasks.
//
// A thread needs a token to run. It gives the token up when the runtime makes it wait, and the monitor lends it to
// another thread when the program's own code blocks. So the limit is on running threads, while blocked ones can be as
// many as the program needs.
//
//             park(), yield(), or out of work                  found blocked, or lend()
//   none  <-----------------------------------  held  <---------------------------------->  lent
//     |                                          ^           found running, or reclaim()
//     +------------------------------------------+
//      its demand comes to the front of the queue, after unpark() or request()
//
// A waker first takes the sleeper's address out of the place where that has left it, so each park() gets one unpark().
// The pool remembers an unpark() that comes first.
#pragma once

#include <array>
#include <memory>

#include "../support/intrusive_list.hpp"
#include "../support/sync.hpp"
#include "heartbeat.hpp"

namespace sluice::detail {

class Job;
class Worker;

/// How long a thread looks for work, or for the end of a wait, before it parks. Waking it takes about half as long.
inline constexpr std::chrono::microseconds spin_time{50};

/// A place in the queue for tokens: for a sleeping thread, or for a job that any thread can serve.
struct Demand {
  ListLinks<Demand> links;
  Worker* worker = nullptr;
  std::shared_ptr<Job> job;  // keeps the job alive while it is queued
  Tick since = 0;
  bool is_queued = false;
};

/// Something with work for more threads.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Works until there is nothing to do or the pool wants the token back.
  virtual void serve(Worker& worker) = 0;

  /// What could happen if no further thread ever came for the job.
  enum class Urgency : std::uint8_t {
    optional,  // it would take longer, so that a few hundred blocked threads are enough
    flowing,   // the threads that it has get round to all its work
    slept_on,  // its threads could block for ever
    spun_on,   // they could also poll for ever, and so keep their tokens
  };
  virtual Urgency urgency() const noexcept = 0;

 private:
  friend class Pool;
  Demand demand_;
};

/// A thread while it runs stream work: one of the pool's, or one of the program's inside a statement.
class Worker {
 public:
  Worker() noexcept { demand_.worker = this; }

  /// Whether the monitor has found this thread blocked, and lent out its token.
  bool is_lent() const noexcept { return token_ == lent; }

  /// Whether the system has it waiting for something other than a core. Slow.
  bool is_blocked() const noexcept { return probe_.is_asleep(); }

  bool is_pinned = false;
  int nesting = 0;             // steps of the scheduler on this thread's stack
  int thread_local_users = 0;  // those among them whose filters use thread_local variables

 private:
  friend class Pool;
  friend struct Layout;

  static constexpr std::uint32_t none = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t lent = 2;

  // Only the holder of the pool's mutex changes these.
  Atomic<std::uint32_t> token_ = none;  // the thread parks on it
  bool is_parked_ = false;
  bool is_unparked_early_ = false;
  std::shared_ptr<Job> job_;
  Demand demand_;
  ListLinks<Worker> links_;  // among the idle workers or the busy ones
  ThreadProbe probe_ = ThreadProbe::of_this_thread();
  Time sampled_at_;
  Nanoseconds sampled_cpu_{};
};

inline thread_local Worker* current_worker = nullptr;

class Pool {
 public:
  Pool(int limit, Heartbeat& heartbeat) noexcept : heartbeat_(heartbeat), limit_(limit) {}

  /// Makes the calling thread a worker while the object lives, unless it is one already.
  class Membership {
   public:
    explicit Membership(Pool& pool) noexcept;
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;
    ~Membership();

   private:
    Pool& pool_;
    Worker own_;
  };

  /// While one lives, there is a token more than the limit and the cores allow. It keeps elements moving to and from
  /// other ranks while all this rank's threads are in long actions.
  class SpareToken {
   public:
    explicit SpareToken(Pool& pool) noexcept;
    SpareToken(const SpareToken&) = delete;
    SpareToken& operator=(const SpareToken&) = delete;
    ~SpareToken();

   private:
    Pool& pool_;
  };

  /// Asks for one more thread to serve `job`, which must not be queued already.
  void request(std::shared_ptr<Job> job) noexcept;
  /// Withdraws a request, so that no thread is woken for a finished job. Returns false if the job is not queued.
  bool retract(Job& job) noexcept;

  /// Gives up the token until unpark(), which is called once for each park() and may come first.
  void park(Worker& worker) noexcept;
  void unpark(Worker& worker) noexcept;

  /// Whether a worker should pass its token on rather than look for work.
  bool must_yield_when_idle() const noexcept { return pressure_ != Pressure::none; }

  /// The same for a worker that has its next step at hand. It does not make way for one woken source, which will soon
  /// park again and leave a core idle.
  bool must_yield_between_steps() const noexcept { return pressure_ >= Pressure::low; }

  /// The same for a worker in the middle of a step, for which that costs more.
  bool must_yield_within_step() const noexcept { return pressure_ == Pressure::high; }

  /// Whether a request for a thread has to wait for a token.
  bool is_fully_booked() const noexcept { return is_fully_booked_; }

  /// Whether some threads are blocked in the program's own code.
  bool has_lent_tokens() const noexcept { return has_lent_tokens_; }

  /// Goes to the back of the queue for tokens.
  void yield(Worker& worker) noexcept;

  /// Before code that is known to block, and before code that is not.
  void lend(Worker& worker) noexcept;
  void reclaim(Worker& worker) noexcept;

  /// The errno value with which starting a thread fails at present, or 0.
  int start_error() const noexcept { return start_error_; }

  /// Whether any thread is inside a statement, or serves one.
  bool is_in_use() noexcept;

  // For the monitor.
  void set_limit(int limit) noexcept;
  /// The work of one tick. Returns whether anything is waiting for a token.
  bool inspect() noexcept;

 private:
  enum class Pressure : std::uint8_t { none, slight, low, high };

  /// Holds the mutex. Waking a thread takes microseconds and starting one far longer, so it does both afterwards.
  class Section {
   public:
    explicit Section(Pool& pool) noexcept;
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section();

    void wake_later(Worker& worker) noexcept;
    void start_thread_later() noexcept { ++threads_to_start_; }

   private:
    Pool& pool_;
    std::array<const std::atomic<std::uint32_t>*, 8> wakes_{};
    std::size_t wake_count_ = 0;
    int threads_to_start_ = 0;
    Stopwatch stopwatch_;
  };

  static void* thread_main(void* pool);
  void work();
  bool await_job(Worker& worker) noexcept;
  void note_failed_start(int error) noexcept;
  void grant(Worker& worker) noexcept;
  void withdraw(Worker& worker) noexcept;
  void enqueue(Demand& demand) noexcept;
  bool satisfy(Section& section, Demand& demand) noexcept;
  void dispatch(Section& section) noexcept;
  void sample(Worker& worker, Time time) noexcept;
  int spare() const noexcept { return spare_tokens_ > 0 ? 1 : 0; }
  int limit() const noexcept { return limit_ + spare(); }
  int cores() const noexcept;
  int eager_limit() const noexcept;

  Heartbeat& heartbeat_;
  Atomic<Pressure> pressure_ = Pressure::none;
  Atomic<int> start_error_ = 0;
  Atomic<bool> has_lent_tokens_ = false;
  Atomic<bool> is_fully_booked_ = false;

  alignas(cache_line) Mutex mutex_;
  int limit_;
  int spare_tokens_ = 0;
  int running_ = 0;  // tokens held, also by threads that are still starting
  int members_ = 0;  // the program's own threads that are inside statements
  int sleepers_queued_ = 0;
  bool time_slice_over_ = false;
  Time next_sample_of_lent_;
  IntrusiveList<Demand, &Demand::links> demands_;
  IntrusiveList<Demand, &Demand::links> starting_;  // jobs whose threads have yet to arrive
  IntrusiveList<Worker, &Worker::links_> idle_;
  IntrusiveList<Worker, &Worker::links_> busy_;
};

}  // namespace sluice::detail
