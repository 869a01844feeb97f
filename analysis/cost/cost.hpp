// Static cost model. Weighs a filter's instructions by the frequencies of their blocks, estimated or measured, and
// gives the time and the number of pushes of one action. Presets and inlining use it. The figures only have to get the
// order of magnitude right, since no result depends on them.
#pragma once

#include <map>
#include <string>

#include "analysis/cost/frequency.hpp"
#include "analysis/cost/functions.hpp"
#include "analysis/cost/measurements.hpp"

namespace sluice::analysis {

struct Cost {
  double nanoseconds = 0;
  double pushes = 0;
  std::string unknown;  // why the time is only a part of the whole, as in "it calls 'deflate'"
  std::string blocker;  // a function that it is likely to wait in
  bool is_recursive = false;
  bool is_measured = false;  // a profile has told how often some of its blocks run

  void add(const Cost& part, double times);
  void widen_to(const Cost& other);
};

/// In nanoseconds: what it costs to pass an element to another core. It agrees with the runtime's grain.hpp.
inline constexpr double handover_cost = 5;

/// Whether a library's function takes a few instructions, whatever it is given.
bool takes_constant_time(llvm::StringRef name);

class CostModel {
 public:
  explicit CostModel(const Functions& functions, Measurements measurements = Measurements())
      : functions_(functions), measurements_(std::move(measurements)) {}

  /// Of what a `call` runs, or of one action of the filter that a `start` runs. `arguments` are the caller's.
  Cost of_call(const Function& caller, const Arguments& arguments, const Instruction& call);

 private:
  Cost of_function(const Function& function, Arguments arguments);
  double odds_of_recursion(const Function& function, llvm::ArrayRef<double> frequencies) const;
  Cost of_block(const Function& function, const Arguments& arguments, const Block& block);

  const Functions& functions_;
  Measurements measurements_;
  std::map<std::pair<const Function*, Arguments>, Cost> known_;
  llvm::DenseMap<const Function*, unsigned> versions_;
  llvm::DenseMap<const Function*, bool> open_;  // being estimated, and whether it has called itself
};

}  // namespace sluice::analysis
