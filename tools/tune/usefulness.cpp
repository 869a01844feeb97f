#include "tools/tune/usefulness.hpp"

#include <cmath>

namespace sluice::tune {
namespace {

/// Each group has the trials that share a trait. Gives the effect of each, by coordinate descent.
std::vector<double> fit(std::vector<double> residuals, const std::vector<search::Indices>& groups) {
  constexpr int sweeps = 100;
  constexpr double doubt = 1;  // as if each trait had done nothing in one more trial
  std::vector<double> effects(groups.size());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const auto& [effect, members] : llvm::zip(effects, groups)) {
      double sum = 0;
      for (const std::size_t member : members) sum += residuals[member] + effect;
      const double change = (sum / (static_cast<double>(members.size()) + doubt)) - effect;
      for (const std::size_t member : members) residuals[member] -= change;
      effect += change;
    }
  }
  return effects;
}

}  // namespace

std::vector<Usefulness> weigh_traits(const std::vector<Trial>& trials, const std::vector<Objective>& objectives) {
  std::vector<Usefulness> rows;
  std::vector<search::Indices> groups;
  std::map<std::string, std::size_t> places;
  for (const auto& [index, trial] : llvm::enumerate(trials)) {
    for (const std::string& trait : trial.candidate.traits()) {
      if (trait == "-O2") continue;  // all is measured from there
      const auto [place, is_new] = places.try_emplace(trait, rows.size());
      if (is_new) rows.push_back({trait});
      groups.resize(rows.size());
      ++rows[place->second].trials;
      trial.fault.empty() ? groups[place->second].push_back(index) : void(++rows[place->second].failures);
    }
  }
  for (const Objective objective : objectives) {
    std::vector<double> costs;
    costs.reserve(trials.size());
    for (const Trial& trial : trials)
      costs.push_back(trial.fault.empty() ? std::log(trial.cost(objective) / trials[0].cost(objective)) : 0);
    const std::vector<double> effects = fit(std::move(costs), groups);
    for (const auto& [row, effect] : llvm::zip(rows, effects)) row.changes.push_back(std::expm1(effect));
  }
  std::ranges::sort(rows, {}, [](const Usefulness& row) { return std::tie(row.changes, row.trait); });
  return rows;
}

}  // namespace sluice::tune
