#include "runtime/src/tuning/sharing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

namespace sluice::detail {
namespace {

using namespace std::chrono_literals;

CoreTimes counted;

/// Cores that a fair scheduler shares out among all threads that want one.
struct Machine {
  struct Program {
    explicit Program(int cores)
        : threads("threads", Knob::Kind::threads, {1, 2 * cores}, cores), sharing(threads, cores) {}

    Knob threads;
    Sharing sharing;
    Nanoseconds cpu{};
  };

  Machine(int core_count, int program_count) : cores(core_count) {
    counted = {cores, 0, 0};
    for (int i = 0; i < program_count; ++i) programs.emplace_back(cores);
  }

  /// Returns the cores that the first program has had, on average.
  double run(Nanoseconds length) {
    const Nanoseconds before = programs[0].cpu;
    for (const Time end = time + length; time < end;) {
      double wanted = other_threads;
      for (const Program& each : programs) wanted += each.threads.value();
      time += 10ms;
      counted.all += counts ? 100 * static_cast<std::uint64_t>(cores) : 0;
      counted.spare += static_cast<std::uint64_t>(100 * std::max(0.0, cores - wanted));
      for (Program& each : programs) {
        each.cpu +=
            std::chrono::duration_cast<Nanoseconds>(10ms * each.threads.value() * std::min(1.0, cores / wanted));
      }
      for (Program& each : programs) each.sharing.step(time, each.cpu, []() noexcept { return counted; });
    }
    return std::chrono::duration<double>(programs[0].cpu - before) / length;
  }

  int cores;
  std::deque<Program> programs;
  double other_threads = 0;
  bool counts = true;
  Time time;
};

TEST(Sharing, TwoProgramsSplitTheCoresAndOneTakesThemBack) {
  for (const int cores : {2, 4, 64}) {
    Machine machine(cores, 2);
    machine.run(200ms);
    for (int second = 0; second < 9; ++second) {
      for (const Machine::Program& each : machine.programs) EXPECT_EQ(each.threads.value(), cores / 2);
      machine.run(1s);
    }
    EXPECT_EQ(machine.programs[0].threads.best(), cores);
    machine.programs.pop_back();
    machine.run(100ms);
    EXPECT_EQ(machine.programs[0].threads.value(), cores);
  }
}

TEST(Sharing, ProgramsWithOtherPastsFindEachOther) {
  for (const int cores : {2, 8}) {
    Machine machine(cores, 1);
    machine.other_threads = cores;
    machine.run(3520ms);
    machine.other_threads = 0;
    machine.programs.emplace_back(cores);
    machine.run(6s);
    for (const Machine::Program& each : machine.programs) EXPECT_LE(each.threads.value(), (cores / 2) + (cores / 8));
  }
}

TEST(Sharing, KeepsItsShareBesideProgramsThatGiveNothingUp) {
  Machine machine(2, 1);
  machine.other_threads = 2;
  EXPECT_GT(machine.run(20s), 0.98);
}

TEST(Sharing, LeavesNoPartOfACoreIdle) {
  for (const double neighbour : {0.6, 0.8}) {
    Machine machine(2, 1);
    machine.other_threads = neighbour;
    EXPECT_GT(machine.run(20s), 0.98 * 2 * 2 / (2 + neighbour));
  }
}

TEST(Sharing, GivesNothingUpIfPinnedOrIfTheSystemDoesNotCount) {
  for (const bool is_pinned : {false, true}) {
    Machine machine(2, 1);
    machine.other_threads = 1;
    machine.counts = is_pinned;
    if (is_pinned) machine.programs[0].threads.pin(2);
    EXPECT_NEAR(machine.run(5s), 4.0 / 3, 0.001);
  }
}

TEST(Sharing, ReadsTheSystemsCounts) {
  const CoreTimes times = core_times();
  EXPECT_GE(times.cores, available_cores());
  EXPECT_GE(times.all, times.spare);
}

}  // namespace
}  // namespace sluice::detail
