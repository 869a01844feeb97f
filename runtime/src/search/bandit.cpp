#include "bandit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sluice::detail {
namespace {

constexpr double shortest_sample = 50'000;  // in nanoseconds; below that the clock and cold caches weigh too much
constexpr double least_gain = 0.03;
constexpr int most_rounds = 24;

/// The time that duels lose is kept to this share, or to ten times as much while the load keeps changing.
constexpr double share_for_duels = 0.01;

}  // namespace

int Bandit::choose(int count) {
  if (std::cmp_not_equal(count, arms_.size())) {
    if (leader_ >= count) *this = Bandit(0);
    arms_.resize(count);
    duel_.reset();
  }
  for (int arm = 0; arm < count && !duel_ && last_busy_ > 0; ++arm) {
    if (arm != leader_ && arms_[arm].due <= clock_) duel_ = Duel{arm};
  }
  return duel_ && !duel_->is_leaders_turn ? duel_->challenger : leader_;
}

void Bandit::observe(int arm, double elements, Nanoseconds busy) {
  if (std::cmp_greater_equal(arm, arms_.size())) return;
  Arm& observed = arms_[arm];
  observed.busy += static_cast<double>(busy.count());
  observed.elements += elements;
  if (observed.busy < shortest_sample || observed.elements == 0) return;
  const double time = std::exchange(observed.busy, 0);
  const double cost = std::log(time / std::exchange(observed.elements, 0));
  if (arm == leader_) {
    if (!ends_reign(cost, time)) note_leader(cost, time);
  } else if (duel_ && arm == duel_->challenger) {
    note_challenger(*duel_, cost, time);
  } else {  // several replicas had followed one choice
    observed.due += time * std::max(0.0, 1 - std::exp(recent_[0] - cost)) / share_for_duels;
  }
}

bool Bandit::ends_reign(double cost, double busy) {
  constexpr double shortest_spike = 10e6;
  constexpr double longest_exile = 30e9;
  reign_.busy += busy;
  reign_.elements += busy / std::exp(cost);
  if (last_busy_ > 0 && busy > shortest_spike && cost > std::ranges::min(recent_) + 2) reign_.spikes += busy;
  const double mean = std::log(reign_.busy / reign_.elements);
  if (reign_.predecessor && reign_.busy > shortest_spike && mean > reign_.predecessor->second) {
    patience_ *= 8;
    crown(reign_.predecessor->first, cost, 0);
    return true;
  }
  if (reign_.spikes < std::max(patience_, 0.75 * reign_.busy) || arms_.size() < 2) return false;
  const int deposed = leader_;
  const double exile = std::min(reign_.spikes / share_for_duels, longest_exile);
  crown((deposed + 1) % static_cast<int>(arms_.size()), cost, 0);
  arms_[deposed].due = clock_ + (arms_[deposed].earned_wait = exile);
  reign_.predecessor = {deposed, mean};
  return true;
}

void Bandit::note_leader(double cost, double busy) {
  if (std::exchange(last_busy_, busy) == 0) recent_.fill(level_ = cost);
  clock_ += busy;
  recent_ = {cost, recent_[0], recent_[1]};
  if (duel_) duel_->is_leaders_turn = false;

  const double threshold = std::max(0.3, 3 * noise_);
  noise_ += (std::min(std::abs(recent_[0] - recent_[1]), 3.0) - noise_) / 16;
  const auto [low, high] = std::ranges::minmax(recent_);
  if (low < level_ + threshold && high > level_ - threshold) return;
  level_ = cost;
  for (Arm& arm : arms_) arm.due = std::min(arm.due, arm.last_duel + (arm.earned_wait / 10));
}

void Bandit::note_challenger(Duel& duel, double cost, double busy) {
  // An interrupted thread only ever seems slower, so one bad sample of the leader's must not decide.
  const double gain = std::min(recent_[0], recent_[1]) - cost;
  const double rounds = ++duel.rounds;
  duel.gains += gain;
  duel.squares += gain * gain;
  duel.busy += busy;
  duel.is_leaders_turn = true;

  const double mean = duel.gains / rounds;
  const double scatter = std::max(0.0, duel.squares - (rounds * mean * mean));
  const double error = std::sqrt(((3 * noise_ * noise_) + scatter) / (rounds + 1) / rounds);
  if (mean > least_gain + (2.5 * error)) {
    crown(duel.challenger, cost, busy);
  } else if (mean + error < least_gain || duel.rounds == most_rounds) {
    dismiss(arms_[duel.challenger], mean, duel.busy);
  }
}

void Bandit::dismiss(Arm& loser, double gain, double busy) {
  constexpr double cost_of_switching = 0.2;
  const double regret = busy * std::max(cost_of_switching, 1 - std::exp(gain));
  const double wait = regret * static_cast<double>(arms_.size() - 1) / share_for_duels;
  // It takes two duels to earn a long wait, since one may have been interrupted.
  loser.due = clock_ + std::max(std::min(wait, std::exchange(loser.earned_wait, wait)), 4 * last_busy_);
  loser.last_duel = clock_;
  level_ = std::ranges::min(recent_);
  duel_.reset();
}

void Bandit::crown(int winner, double cost, double busy) {
  arms_[std::exchange(leader_, winner)] = {.due = clock_ + (4 * busy), .last_duel = clock_};
  arms_[winner] = {};
  reign_ = {};
  last_busy_ = busy;
  recent_.fill(cost);
  level_ = cost;
  duel_.reset();
}

}  // namespace sluice::detail
