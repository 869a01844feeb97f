// Real threads, of which only the one that holds the baton runs, and the virtual time that they see.
// So the scheduler's own data needs no lock, and a run follows from its seed alone.
#ifndef SLUICE_TEST_SIMULATION_SCHEDULER_HPP
#define SLUICE_TEST_SIMULATION_SCHEDULER_HPP

#include <semaphore.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "machine.hpp"
#include "policy.hpp"
#include "simulation.hpp"

namespace simulation {

struct Schedule {
  std::uint64_t steps = 0;
  std::uint64_t switches = 0;
  std::uint64_t hash = 0;  // of which thread got the baton at which step and time

  void mix(std::uint64_t value) noexcept { hash = RandomSource(hash ^ value).below(UINT64_MAX); }
  bool operator==(const Schedule&) const = default;
};

class Scheduler {
 public:
  using Word = std::atomic<std::uint32_t>;

  /// Runs a scenario and waits until all threads have ended, the runtime's too. A process can do so once.
  static Schedule run(const Scenario& scenario, Seed seed);
  static Scheduler& get() noexcept;

  /// Prints the reason and what each thread is doing, and aborts.
  [[noreturn]] void fail(const std::string& reason) const noexcept;

  Seed seed() const noexcept { return seed_; }
  RandomSource& random() noexcept { return random_; }
  const Machine& machine() const noexcept { return machine_; }
  std::string describe() const;

  void note_progress() noexcept;

  // These may pass the baton on.
  void step() noexcept;
  void relax() noexcept;
  void yield() noexcept;
  void compute(Nanoseconds time) noexcept;
  void sleep(Nanoseconds time) noexcept;
  void sleep_until_a_timeout() noexcept;
  void wait(const Word& word, std::uint32_t expected, Time deadline) noexcept;
  void join(pthread_t handle) noexcept;

  /// Returns whether a thread was waiting.
  bool wake(const Word* word) noexcept;
  void start(pthread_t& handle, void* (*body)(void*), void* argument) noexcept;

  Time time() const noexcept { return time_; }
  ThreadId running() const noexcept { return running_->id; }
  bool is_asleep(ThreadId id) const noexcept { return threads_[id].state >= State::sleeping; }
  Nanoseconds cpu_time(ThreadId id) noexcept;
  Nanoseconds total_cpu_time() noexcept;

 private:
  enum class State : std::uint8_t { ready, computing, stalled, sleeping, waiting, joining, ended };

  struct Strand {
    ThreadId id = 0;
    pthread_t handle{};
    void* (*body)(void*) = nullptr;
    void* argument = nullptr;
    sem_t baton{};
    State state = State::ready;
    Time deadline = never;
    const Word* word = nullptr;  // that it is waiting on
    std::uint32_t expected = 0;
    Nanoseconds cpu_time{};
    int polls = 0;
  };

  explicit Scheduler(Seed seed);

  Strand& add_thread();
  static void* thread_main(void* strand);
  static void thread_exit(void* strand);
  static void await_baton(Strand& strand) noexcept;

  void advance(Nanoseconds time) noexcept;
  void book_cpu_time() noexcept;
  void set_state(Strand& strand, State state, Time deadline = never) noexcept;
  void block(State state, Time deadline = never) noexcept;
  void pass_baton() noexcept;
  void skip_to_next_deadline() noexcept;

  Seed seed_;
  RandomSource random_;
  Machine machine_;
  std::unique_ptr<Policy> policy_;
  Schedule schedule_;

  std::deque<Strand> threads_;
  std::vector<ThreadId> ready_;  // with the running thread
  Strand* running_ = nullptr;
  bool has_news_ = false;
  pthread_key_t exit_key_{};

  Time time_;
  Time next_deadline_ = never;  // no later than the earliest
  std::uint64_t step_limit_ = 0;
  Time time_limit_;
  Time booked_until_;
  Nanoseconds total_cpu_time_{};
};

}  // namespace simulation

#endif
