// The threads that run stream work, and the tokens that limit how many of them run at once.
//
// A thread needs a token to run. It gives the token up when the runtime makes it wait, and the monitor
// lends it to another thread when the program's own code blocks. So the limit is on running threads, while
// blocked ones can be as many as the program needs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>

#include "heartbeat.hpp"
#include "intrusive_list.hpp"
#include "platform.hpp"

namespace sluice::detail {

class Job;
class Worker;

/// A place in the queue for tokens: for a sleeping thread, or for a job that any thread can serve.
struct Demand {
  ListLinks<Demand> links;
  Worker* worker = nullptr;
  std::shared_ptr<Job> job;  // keeps the job alive while it is queued
  Tick since = 0;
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
    optional,  // it would take longer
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
  bool is_lent() const noexcept { return token_.load(std::memory_order_relaxed) == Token::lent; }

  /// Whether the system has it waiting for something other than a core. Slow.
  bool is_blocked() const noexcept { return probe_.is_asleep(); }

  bool is_pinned = false;
  int nesting = 0;             // steps of the scheduler on this thread's stack
  int thread_local_users = 0;  // those among them whose filters use thread_local variables

 private:
  friend class Pool;
  friend struct Layout;
  enum class Token : std::uint8_t { none, held, lent };

  // All guarded by the pool's mutex.
  std::atomic<Token> token_ = Token::none;
  bool asleep_ = false;
  bool resumed_early_ = false;
  std::shared_ptr<Job> job_;
  std::condition_variable granted_;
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
    explicit Membership(Pool& pool);
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;
    ~Membership();

   private:
    Pool& pool_;
    Worker own_;
  };

  /// Asks for one more thread to serve `job`, which must not be queued already.
  void request(std::shared_ptr<Job> job);

  /// Gives up the token until resume(), which is called once for each sleep and may come first.
  void sleep(Worker& worker);
  void resume(Worker& worker);

  /// Whether a worker between two steps should pass its token on.
  bool wants_token() const noexcept { return pressure_.load(std::memory_order_relaxed) != Pressure::none; }

  /// The same for a worker in the middle of a step, for which that costs more.
  bool insists_on_token() const noexcept { return pressure_.load(std::memory_order_relaxed) == Pressure::high; }

  /// Goes to the back of the queue for tokens.
  void yield(Worker& worker);

  /// Before code that is known to block, and before code that is not.
  void lend(Worker& worker);
  void reclaim(Worker& worker);

  /// The errno value with which starting a thread fails at present, or 0.
  int start_error() const noexcept { return start_error_.load(std::memory_order_relaxed); }

  void set_limit(int limit);

  /// The monitor's work for one tick. Returns whether anything is waiting for a token.
  bool inspect();

 private:
  enum class Pressure : std::uint8_t { none, low, high };
  using Guard = std::unique_lock<std::mutex>;

  static void* thread_main(void* pool);
  void work();
  bool await_job(Guard& guard, Worker& worker);
  void await_token(Guard& guard, Worker& worker);
  void grant(Worker& worker);
  void withdraw(Worker& worker);
  void enqueue(Demand& demand);
  bool satisfy(Demand& demand);
  void dispatch();
  void sample(Worker& worker, Time time);

  Heartbeat& heartbeat_;
  std::mutex mutex_;
  int limit_;
  int running_ = 0;  // tokens held, also by threads that are still starting
  int sleepers_queued_ = 0;
  bool time_slice_over_ = false;
  std::atomic<Pressure> pressure_ = Pressure::none;
  std::atomic<int> start_error_ = 0;
  IntrusiveList<Demand, &Demand::links> demands_;
  IntrusiveList<Demand, &Demand::links> starting_;  // jobs whose threads have yet to arrive
  IntrusiveList<Worker, &Worker::links_> idle_;
  IntrusiveList<Worker, &Worker::links_> busy_;
};

}  // namespace sluice::detail
