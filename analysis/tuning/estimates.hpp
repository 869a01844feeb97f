// What the IR of a program tells about its filters and their calls, by their places in the source.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/tuning/inlining.hpp"
#include "analysis/tuning/traits.hpp"

namespace sluice::analysis {

/// The worst case over the instantiations of a template, and over the overrides of a virtual filter.
struct CallEstimate {
  Cost cost{0, 0, "no instantiation is known", ""};  // of an action
  std::optional<bool> has_work_block;
  bool is_marked_replicable = false;
  bool is_virtual = false;
  std::string obstacle = "no instantiation is known";  // to switching; empty if there is none
  InliningCost inlining{InliningCost::Kind::barred};
  std::optional<FilterTraits> traits = {};  // if the called definition is certain
};

class Estimates {
 public:
  explicit Estimates(const Module& program, Measurements measurements = Measurements());

  /// A header is lowered in one way for all who include it, so the instantiations at hand do not count for it.
  CallEstimate of_call(const std::string& real_path, frontend::Offset start, bool is_header);

  /// Those of the filter with that name, which hold for all its instantiations.
  FilterTraits traits_of(const std::string& real_path, frontend::Range name);

 private:
  using Spot = std::pair<llvm::StringRef, frontend::Offset>;

  Spot spot_of(SiteId site) const;
  FilterTraits traits_of(llvm::ArrayRef<const Function*> instantiations);
  const std::string& obstacle_of(const Function& filter);

  Functions functions_;
  CostModel costs_;
  TraitFinder traits_;
  std::multimap<Spot, std::pair<const Function*, const Instruction*>> starts_;
  std::multimap<Spot, const Function*> filters_;
  std::map<const Function*, std::string> obstacles_;
};

}  // namespace sluice::analysis
