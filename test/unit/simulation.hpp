// A machine with a clock of its own, on which a tuner runs `read() => work()+ => write()`.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "runtime/src/tuning/tuner.hpp"

namespace sluice::detail {

/// What an element costs in each stage, in nanoseconds.
struct Costs {
  double read = 100;
  double work = 10'000;
  double write = 100;
  bool read_blocks = false;
  bool work_blocks = false;
};

class Simulation {
 public:
  Simulation(int cores, Strategy strategy, std::string_view pins = "")
      : catalogue({cores, cores, false, strategy}, {pins, {}, ""}),
        tuner_(catalogue, {cores, cores, false, strategy}),
        statement_(catalogue.add_statement({"main", "read", stages.data(), stages.size()})) {
    for (StageRecord& stage : statement_.stages) {
      stage.copies = 1;
      stage.has_input = &stage != &read();
      stage.has_output = &stage != &write();
    }
    group().varies = true;
    work().group = &group();
    work().copies = group().lanes = 2 * cores;
    for (Knob& knob : catalogue.knobs()) knob.note_use(/*looks_again=*/true);
  }

  /// Adds a parameter of the program's own. `factor` says how much its value slows the work.
  Knob& add_tunable(int start, Knob::Range range, std::function<double(int)> factor) {
    tunable_ = &catalogue.add_tunable("block", start, range);
    tunable_->note_use(/*looks_again=*/true);
    tunable_factor = std::move(factor);
    return *tunable_;
  }

  /// Returns the elements for each second.
  double run(double seconds) {
    const auto steps = std::llround(seconds * 1e9 / period);
    double elements = 0;
    for (auto step = 0; step < steps; ++step) elements += advance();
    return elements / seconds;
  }

  StageRecord& read() { return statement_.stages[0]; }
  StageRecord& group() { return statement_.stages[1]; }
  StageRecord& work() { return statement_.stages[2]; }
  StageRecord& write() { return statement_.stages[3]; }
  Knob& mode() const { return *statement_.mode; }
  int replicas() { return group().replicas->value(); }
  bool is_searching() const { return tuner_.is_searching(); }

  Catalogue catalogue;
  Costs costs;
  std::function<double(int)> tunable_factor;
  double noise = 0;  // the most by which an action is slower, as a share
  double source_noise = 0;
  Nanoseconds drain_time{};
  int trials = 0;  // how often a search has changed values

 private:
  static constexpr auto period = static_cast<double>(Tuner::period.count());
  static constexpr double scheduling = 1000;  // for each batch
  static constexpr double handover = 5;       // for each element, unless the stage is fused

  // The presets are poor on purpose.
  static constexpr std::array stages{StageInfo{.name = "read"},
                                     StageInfo{.kind = StageInfo::plus, .name = "work", .replicas = StageInfo::one},
                                     StageInfo{.name = "work", .batch = 1, .fuse = StageInfo::off},
                                     StageInfo{.name = "write", .batch = 1, .fuse = StageInfo::off}};

  static double overhead_of(const StageRecord& stage) {
    return (scheduling / stage.batch->value()) + (stage.fuse->value() == 0 ? handover : 0);
  }

  static void book(StageRecord& stage, double elements, double cost) {
    stage.meter.add_time(Nanoseconds(std::llround(elements * cost)));
    if (stage.batch == nullptr) return;
    for (auto left = static_cast<std::uint64_t>(elements); left > 0;) {
      const std::uint64_t batch = std::min<std::uint64_t>(left, stage.batch->value());
      stage.meter.add_batch(batch);
      left -= batch;
    }
  }

  /// One period of the tuner. Returns the elements that it finishes.
  double advance() {
    const double own_factor = tunable_ != nullptr ? tunable_factor(tunable_->value()) : 1;
    const double action = costs.work * own_factor * (1 + (noise * random_.fraction()));
    const double working = action + overhead_of(work());
    const double writing = costs.write + overhead_of(write());
    const double reading = costs.read * (1 + (source_noise * random_.fraction()));
    const double cpu = (costs.read_blocks ? 0 : reading) + (costs.work_blocks ? 0 : working) + writing;
    const int cores = mode().value() == Knob::sequential ? 1 : std::min(catalogue.threads().value(), catalogue.cores());
    const double interval = std::max({reading, working / replicas(), writing, cpu / cores});

    const double elements = period / interval;
    const double whole = std::floor(part_ += elements);
    part_ -= whole;
    read().meter.add_time(Nanoseconds(std::llround(elements * reading)));
    book(group(), whole, action);
    book(work(), whole, action);
    book(write(), whole, costs.write);
    moment_.time += Tuner::period;
    moment_.cpu += Nanoseconds(std::llround(elements * cpu));
    moment_.is_drained = moment_.time >= drained_at_;
    if (tuner_.step(moment_)) {
      ++trials;
      drained_at_ = moment_.time + drain_time;
    }
    return whole;
  }

  Tuner tuner_;
  StatementRecord& statement_;
  Knob* tunable_ = nullptr;
  Moment moment_;
  Time drained_at_;
  double part_ = 0;
  RandomSource random_{1};
};

}  // namespace sluice::detail
