#include "pacing.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail {
namespace {

/// How many elements take `target` if `count` took `elapsed`; from 1 to `most`.
std::size_t count_for(Nanoseconds target, double count, double elapsed, std::size_t most) noexcept {
  const double ideal = count * static_cast<double>(target.count()) / std::max(elapsed, 1.0);
  return static_cast<std::size_t>(std::clamp(ideal, 1.0, static_cast<double>(most)));
}

}  // namespace

Nanoseconds batch_time_at(Nanoseconds age) noexcept { return std::clamp(age / 64, batch_time, steady_batch_time); }

std::size_t without_small_rest(std::size_t batch, std::size_t available) noexcept {
  return available <= batch + (batch / 4) ? std::max(batch, available) : batch;
}

Capacity::Capacity(std::size_t least, std::size_t most, Nanoseconds horizon, Time time) noexcept
    : least_(std::min(least, most)),
      most_(most),
      value_(std::clamp(first_capacity, least_, most_)),
      horizon_(horizon),
      since_(time) {}

void Capacity::raise_least(std::size_t least) noexcept {
  least_ = std::clamp(least, least_, most_);
  value_ = std::max(value(), least_);
}

void Capacity::force(std::size_t value) noexcept { value_.refresh(std::clamp(value, least_, most_)); }

void Capacity::note_taken(std::size_t count, Time time, Nanoseconds patience) noexcept {
  taken_ += count;
  const Nanoseconds elapsed = time - since_;
  if (taken_ < value_ && elapsed < 4 * horizon_) return;
  const auto taken_in = [&](Nanoseconds span, std::size_t most) {
    return count_for(span, static_cast<double>(taken_), static_cast<double>(elapsed.count()), most);
  };
  value_.refresh(taken_in(patience, std::clamp(taken_in(horizon_, 2 * value_), least_, most_)));
  taken_ = 0;
  since_ = time;
}

void Burst::note_pushed(std::size_t count, Time time, Nanoseconds aim) noexcept {
  const Nanoseconds elapsed = time - std::exchange(since_, time);
  single_pushes_ -= std::min(single_pushes_, count);
  prompt_pushes_ -= std::min(prompt_pushes_, count);
  value_ = count_for(aim, static_cast<double>(count), static_cast<double>(elapsed.count()),
                     is_stalling() || prompt_pushes_ > 0 ? 1 : std::min(2 * value_, largest_batch));
}

void Burst::note_stall() noexcept {
  value_ = 1;
  single_pushes_ = 256;
}

void Burst::expect_pauses() noexcept {
  value_ = 1;
  prompt_pushes_ = 16384;
}

void BatchSize::note_batch(std::size_t actions, std::size_t pushes, Nanoseconds time, Nanoseconds aim) noexcept {
  // A batch that ran far too long shows that the load has changed, so the past is forgotten.
  const double memory = time > 8 * aim ? 0 : 0.75;
  actions_ = (actions_ * memory) + static_cast<double>(actions);
  pushes_ = (pushes_ * memory) + static_cast<double>(pushes);
  nanoseconds_ = (nanoseconds_ * memory) + static_cast<double>(time.count());
  value_ = count_for(aim, actions_, nanoseconds_, std::min(std::max(value_, 4 * actions), largest_batch));
}

bool BatchSize::action_is_below(Nanoseconds time) const noexcept {
  return nanoseconds_ < actions_ * static_cast<double>(time.count());
}

std::size_t BatchSize::fitting(std::size_t room) const noexcept {
  if (pushes_ * static_cast<double>(value_) <= actions_ * static_cast<double>(room)) return value_;
  return std::max<std::size_t>(1, static_cast<std::size_t>(actions_ * static_cast<double>(room) / pushes_));
}

}  // namespace sluice::detail
