// The history of a run: the pulse over time, and each change of a knob. Both are bounded.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "../support/threads.hpp"
#include "../tuning/knob.hpp"

namespace sluice::detail {

class Journal {
 public:
  static constexpr std::size_t most_changes = 20'000;
  static constexpr std::size_t most_beats = 2048;

  struct Change {
    const Knob* knob;
    int value;
  };

  struct Step {
    Nanoseconds time;
    double pulse;  // since the step before
    std::vector<Change> changes;
  };

  /// The events up to a time.
  struct Beat {
    Nanoseconds time;
    std::uint64_t events;
  };

  /// Notes the value with which a knob starts. Knobs come in the order of the catalogue.
  void follow_new(const std::deque<Knob>& knobs);

  /// `time` counts from the program's start.
  void note(Nanoseconds time, std::uint64_t events, const std::deque<Knob>& knobs);

  const std::vector<Step>& steps() const noexcept { return steps_; }
  std::uint64_t dropped_steps() const noexcept { return dropped_steps_; }
  const std::vector<Beat>& beats() const noexcept { return beats_; }

 private:
  std::vector<int> values_;
  std::vector<Step> steps_;
  std::size_t changes_ = 0;
  std::uint64_t dropped_steps_ = 0;
  Beat last_step_{};
  std::vector<Beat> beats_{Beat{}};
  Nanoseconds beat_interval_ = std::chrono::milliseconds(20);
};

/// Events for each second.
double pulse_between(const Journal::Beat& earlier, const Journal::Beat& later) noexcept;

inline double seconds_in(Nanoseconds time) noexcept { return std::chrono::duration<double>(time).count(); }

}  // namespace sluice::detail
