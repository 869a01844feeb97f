// The computer that a seed runs on, and the runtime's settings there.
#ifndef SLUICE_TEST_SIMULATION_MACHINE_HPP
#define SLUICE_TEST_SIMULATION_MACHINE_HPP

#include <cstdint>
#include <string>

#include "policy.hpp"
#include "simulation.hpp"

namespace simulation {

struct Machine {
  explicit Machine(RandomSource& random);

  /// Before the runtime reads them.
  void export_settings() const;
  std::string describe() const;

  int cores;
  int threads;
  std::string tuning;
  Nanoseconds step_time;               // on a slow machine the monitor's ticks fall into more protocols
  std::uint64_t steps_between_stalls;  // in which the system takes a thread's core away; 0 for none
  bool wakes_spuriously;
  bool has_fences;  // whether fence_all_threads() works
};

}  // namespace simulation

#endif
