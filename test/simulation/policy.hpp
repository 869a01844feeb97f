// Which of the threads that could run does so.
#ifndef SLUICE_TEST_SIMULATION_POLICY_HPP
#define SLUICE_TEST_SIMULATION_POLICY_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <sluice/tuning/random_source.hpp>

namespace simulation {

using sluice::detail::RandomSource;
using ThreadId = std::size_t;

class Policy {
 public:
  /// A random walk or priorities, with seeded parameters.
  static std::unique_ptr<Policy> make(RandomSource& random);

  virtual ~Policy() = default;

  /// Called at each step. Returns whether to choose again. `has_news` says that another thread has become ready.
  virtual bool interrupts(ThreadId running, bool has_news) = 0;

  /// The thread is polling, so others must get their turn.
  virtual void note_yield(ThreadId running) = 0;

  virtual ThreadId choose(std::span<const ThreadId> ready) = 0;

  virtual std::string describe() const = 0;
};

}  // namespace simulation

#endif
