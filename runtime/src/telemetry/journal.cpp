#include "journal.hpp"

#include <utility>

#include "tracepoints.hpp"

namespace sluice::detail {

double pulse_between(const Journal::Beat& earlier, const Journal::Beat& later) noexcept {
  if (later.time <= earlier.time) return 0;
  return static_cast<double>(later.events - earlier.events) / seconds_in(later.time - earlier.time);
}

void Journal::follow_new(const std::deque<Knob>& knobs) {
  while (values_.size() < knobs.size()) values_.push_back(knobs[values_.size()].value());
}

void Journal::note(Nanoseconds time, std::uint64_t events, const std::deque<Knob>& knobs) {
  const Beat beat{time, events};
  if (time - beats_.back().time >= beat_interval_) {
    tracepoints::pulse(pulse_between(beats_.back(), beat));
    beats_.push_back(beat);
  }
  if (beats_.size() > most_beats) {  // a long run keeps every other one
    for (std::size_t i = 1; 2 * i < beats_.size(); ++i) beats_[i] = beats_[2 * i];
    beats_.resize((beats_.size() + 1) / 2);
    beat_interval_ *= 2;
  }

  follow_new(knobs);
  std::vector<Change> changes;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    const int value = knobs[i].value();
    if (std::exchange(values_[i], value) == value) continue;
    changes.push_back({&knobs[i], value});
    tracepoints::parameter(knobs[i].name(), value);
  }
  if (changes.empty()) return;
  changes_ += changes.size();
  if (changes_ > most_changes) {
    ++dropped_steps_;
  } else {
    steps_.push_back({time, pulse_between(std::exchange(last_step_, beat), beat), std::move(changes)});
  }
}

}  // namespace sluice::detail
