#include "tools/profile/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sluice::profile {

double normal_quantile(double confidence) {
  double low = 0;
  double high = 10;
  for (int halvings = 0; halvings < 60; ++halvings) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > 1 - confidence ? low : high) = middle;
  }
  return high;
}

void Tally::add(double count) {
  const double distance = count - mean_;
  mean_ += distance / static_cast<double>(++samples_);
  squares_ += distance * (count - mean_);
  least_ = std::min(least_, count);
  most_ = std::max(most_, count);
}

double Tally::room_above() const { return most_ + std::max(1.0, most_ - least_) - mean_; }

Interval Tally::interval(double quantile) const {
  if (samples_ == 0) return {};
  const double margin = quantile * std::sqrt(variance() / static_cast<double>(samples_));
  const double unseen = quantile * quantile / static_cast<double>(samples_);
  return {std::max(0.0, mean_ - margin - (unseen * mean_)), mean_ + margin + (unseen * room_above())};
}

// The positive root of tolerance = u s / sqrt(N) + u^2 reach / N.
double Tally::samples_needed(double quantile, Accuracy accuracy) const {
  if (!has_varied()) return 0;
  const double tolerance = std::max(accuracy.runs, accuracy.share * mean_);
  const double reach = room_above();
  const double root = std::sqrt(variance()) + std::sqrt(variance() + (4 * reach * tolerance));
  return std::pow(quantile * root / (2 * tolerance), 2);
}

}  // namespace sluice::profile
