#include "tools/profile/statistics.hpp"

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
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(++count_);
  squares_ += distance * (value - mean_);
}

double Tally::margin(double quantile) const {
  return count_ > 0 ? quantile * std::sqrt(variance() / static_cast<double>(count_)) : 0;
}

double Tally::samples_needed(double quantile, double epsilon) const {
  return variance() > 0 ? std::pow(quantile / epsilon, 2) * variance() : 0;
}

}  // namespace sluice::profile
