// A mean's interval, and when that is narrow enough.
//
// The rule of Smelyansky's FreqSys is N > (u / epsilon)^2 * s^2. It trusts the sample variance, which is too small as
// long as a rare outcome has not come up. So each end of an interval has a second term, as in Bernstein's inequality:
// room for u^2 more samples that skip the block, or that run it more often than any has.
#pragma once

#include <cmath>
#include <cstdint>

namespace sluice::profile {

/// With fewer, the sample variance says too little, and the mean is too far from normal.
inline constexpr std::uint64_t least_samples = 30;

/// The u for which a standard normal value lies between -u and u with this chance.
double normal_quantile(double confidence);

/// How far a mean may be off: by the greater of the two.
struct Accuracy {
  double runs = 0.3;
  double share = 0;  // of the mean
};

struct Interval {
  double low = 0;
  double high = 0;
};

/// The mean and variance of the counts so far, by Welford's method.
class Tally {
 public:
  void add(double count);

  double mean() const { return mean_; }
  double variance() const { return samples_ > 1 ? squares_ / static_cast<double>(samples_ - 1) : 0; }
  bool has_varied() const { return most_ > least_; }
  Interval interval(double quantile) const;
  /// Until the interval reaches no further above the mean than that.
  double samples_needed(double quantile, Accuracy accuracy) const;
  bool has_converged(double quantile, Accuracy accuracy) const {
    return samples_ >= least_samples && static_cast<double>(samples_) > samples_needed(quantile, accuracy);
  }

 private:
  /// In a heavy tail the next record lies about as far again.
  double room_above() const;

  std::uint64_t samples_ = 0;
  double mean_ = 0;
  double squares_ = 0;
  double least_ = HUGE_VAL;
  double most_ = 0;
};

}  // namespace sluice::profile
