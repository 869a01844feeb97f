// Enters the verdicts on replication into the plans that the generated code is written from.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "analysis/ir/verdicts.hpp"
#include "analysis/tuning/plan.hpp"

namespace sluice::analysis {

class VerdictPlanner {
 public:
  /// `definitions` has only filters that are lowered along with the plans.
  VerdictPlanner(Verdicts calls, Verdicts definitions)
      : calls_(std::move(calls)), definitions_(std::move(definitions)) {}

  /// There is a plan for each file of the unit.
  void apply(const frontend::Unit& unit, llvm::MutableArrayRef<TuningPlan> plans) const;

  /// The verdicts on calls in files that are compiled already, sorted by place.
  std::vector<CallVerdict> for_linking(llvm::function_ref<bool(const std::string& real_path)> is_compiled) const;

 private:
  CallVerdict resolve(const SourcePoint& call, const Verdict& verdict) const;

  Verdicts calls_;
  Verdicts definitions_;
};

}  // namespace sluice::analysis
