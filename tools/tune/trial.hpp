// A candidate with what was found out about it.
#pragma once

#include <llvm/Support/JSON.h>

#include "tools/search/pareto.hpp"
#include "tools/tune/candidate.hpp"

namespace sluice::tune {

/// By objective: seconds, bytes of code and data, peak KiB, and joules.
using Figures = std::array<double, all_objectives.size()>;

struct Trial {
  Candidate candidate;
  std::string fault = {};  // why it is out
  std::string digest = {};
  Figures figures{};
  int generation = 0;
  double spent = 0;  // the search's seconds up to its end

  double cost(Objective objective) const { return figures[static_cast<std::size_t>(objective)]; }
  /// None if it is out.
  search::Costs costs(const std::vector<Objective>& objectives) const;
};

/// Those that are not out and that none dominates, the best in the first objective first.
std::vector<Trial> front_of(const std::vector<Trial>& trials, const std::vector<Objective>& objectives);

/// With its unit.
std::string spell(Objective objective, double cost);

llvm::json::Object to_json(const Trial& trial);
std::optional<Trial> trial_from(const llvm::json::Value& value);

}  // namespace sluice::tune
