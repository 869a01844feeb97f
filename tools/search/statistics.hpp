// Making sense of repeated measurements.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace sluice::search {

using Samples = std::vector<double>;

inline double median(Samples samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// How much less one thing costs than another, as a share of the other's cost.
struct Gain {
  double share = 0;
  double noise = 0;  // half the width of its 95% interval

  bool is_exact = false;

  /// Under a percent of a measurement counts as noise too: moving the code about does that much.
  bool is_real() const { return share > (is_exact ? 0 : std::max(noise, 0.01)); }
  bool is_loss() const { return Gain{-share, noise, is_exact}.is_real(); }
};

/// From costs that were measured in pairs, by Student's t on the logarithms of their ratios. It needs five or more.
inline Gain gain_over(const Samples& ours, const Samples& theirs) {
  Samples logarithms(ours.size());
  std::ranges::transform(ours, theirs, logarithms.begin(),
                         [](double our, double their) { return std::log(our / their); });
  const auto count = static_cast<double>(ours.size());
  const double mean = std::accumulate(logarithms.begin(), logarithms.end(), 0.0) / count;
  double squares = 0;
  for (const double each : logarithms) squares += (each - mean) * (each - mean);
  const double quantile = 1.96 + (2.4 / (count - 1)) + (3.5 / ((count - 1) * (count - 1)));
  return {1 - std::exp(mean), std::exp(mean) * quantile * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace sluice::search
