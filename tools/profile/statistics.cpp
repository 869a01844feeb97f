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

void Tally::add(double value) {
  nonzero_ += value != 0 ? 1 : 0;
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(++count_);
  squares_ += distance * (value - mean_);
}

double Tally::margin(double quantile) const {
  return count_ > 0 ? quantile * std::sqrt(variance() / static_cast<double>(count_)) : 0;
}

// The score bound of a Poisson count, times what each of those samples brought.
double Tally::upper_bound(double quantile) const {
  constexpr std::uint64_t few = 10;
  const double usual = mean_ + margin(quantile);
  if (nonzero_ >= few || nonzero_ == count_) return usual;
  const auto hits = static_cast<double>(nonzero_);
  const double most_hits = hits + (quantile * quantile / 2) + (quantile * std::sqrt(hits + (quantile * quantile / 4)));
  return std::max(usual, most_hits * (nonzero_ > 0 ? mean_ / hits : 1 / static_cast<double>(count_)));
}

double Tally::samples_needed(double quantile, double epsilon) const {
  return variance() > 0 ? std::pow(quantile / epsilon, 2) * variance() : 0;
}

}  // namespace sluice::profile
