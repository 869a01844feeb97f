// The static estimates of analysis/cost, carried over to the blocks of the source.
#pragma once

#include <map>

#include "analysis/cost/functions.hpp"
#include "analysis/profile/source_flow.hpp"

namespace sluice::analysis {

class Forecast {
 public:
  explicit Forecast(const Module& program);

  /// Whether the program has the function's code. It has none for a template that is never instantiated.
  bool knows(const SourceFunction& function) const { return by_key_.contains(key_of(function)); }

  /// The runs of each block in one call. Those in a work block are for one action.
  std::vector<double> runs_in(const SourceFunction& function) const;

  /// The functions that `root` is seen to reach, each with its calls in one call of that.
  std::map<FunctionKey, double> calls_from(const FunctionKey& root) const;

 private:
  std::vector<double> frequencies_of(const Function& function) const;
  std::vector<std::pair<const Function*, double>> callees_of(const Function& function) const;

  Functions functions_;
  std::map<FunctionKey, const Function*> by_key_;  // of a template, the first instantiation
};

}  // namespace sluice::analysis
