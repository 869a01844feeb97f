#include "machine.hpp"

#include <cstdlib>
#include <initializer_list>

namespace simulation {
namespace {

template <class T>
T one_of(RandomSource& random, std::initializer_list<T> values) {
  return values.begin()[random.below(values.size())];
}

}  // namespace

Machine::Machine(RandomSource& random)
    : cores(one_of(random, {1, 2, 2, 3, 4, 8})),
      threads(one_of(random, {cores, cores, cores, 2, 5})),
      tuning(one_of<std::string>(random, {"auto", "auto", "off", "chaos:" + std::to_string(random.below(1000))})),
      step_time(one_of(random, {5, 20, 50, 200, 1000})),
      steps_between_stalls(one_of(random, {0, 0, 1000, 10000})),
      wakes_spuriously(random.below(2) == 0),
      has_fences(random.below(8) != 0) {}

void Machine::export_settings() const {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
  setenv("SLUICE_THREADS", std::to_string(threads).c_str(), 1);
  setenv("SLUICE_TUNE", tuning.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

std::string Machine::describe() const {
  return std::to_string(cores) + " cores, SLUICE_THREADS=" + std::to_string(threads) + ", SLUICE_TUNE=" + tuning +
         ", " + std::to_string(step_time.count()) + " ns a step" + (steps_between_stalls != 0 ? ", stalls" : "") +
         (wakes_spuriously ? ", spurious wake-ups" : "") + (has_fences ? "" : ", no fence_all_threads()");
}

}  // namespace simulation
