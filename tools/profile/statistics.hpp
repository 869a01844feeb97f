// When a mean is known well enough. The rule is that of Smelyansky's FreqSys: N > (u / epsilon)^2 * s^2.
#pragma once

#include <cstdint>

namespace sluice::profile {

/// With fewer, the sample variance says too little, and the mean is too far from normal.
inline constexpr std::uint64_t least_samples = 30;

/// The u for which a standard normal value lies between -u and u with this chance.
double normal_quantile(double confidence);

/// The mean and variance of the samples so far, by Welford's method.
class Tally {
 public:
  void add(double value);

  double mean() const { return mean_; }
  double variance() const { return count_ > 1 ? squares_ / static_cast<double>(count_ - 1) : 0; }
  /// Half the width of the mean's interval.
  double margin(double quantile) const;
  /// The interval's upper end. For a block that few samples have reached, the margin alone would be too hopeful.
  double upper_bound(double quantile) const;
  double samples_needed(double quantile, double epsilon) const;
  bool has_converged(double quantile, double epsilon) const {
    return count_ >= least_samples && static_cast<double>(count_) > samples_needed(quantile, epsilon);
  }

 private:
  std::uint64_t count_ = 0;
  std::uint64_t nonzero_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace sluice::profile
