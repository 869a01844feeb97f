#include "tools/search/settings.hpp"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "tools/support/failure.hpp"

namespace sluice::search {
namespace {

constexpr int largest = 1000;

void read_cooling(const tools::Setting& settings, detail::Cooling& cooling) {
  constexpr double coldest = 1e-9;
  settings.read("first_temperature", cooling.first_temperature, coldest, largest);
  settings.read("last_temperature", cooling.last_temperature, coldest, largest);
  settings.read("trials", cooling.trials, 1, largest * largest);
  if (cooling.last_temperature >= cooling.first_temperature)
    settings.refuse(fmt::format("would not cool from {} to {}", cooling.first_temperature, cooling.last_temperature));
}

}  // namespace

std::string strategy_named(const std::string& name) {
  if (!llvm::is_contained(strategy_names, name))
    tools::fail("'search' takes one of {}, not '{}'", fmt::join(strategy_names, ", "), name);
  return name;
}

void read_breeding(const tools::Setting& settings, Breeding& breeding) {
  settings.read("islands", breeding.islands, 1, largest);
  settings.read("population", breeding.population, 2, largest);
  settings.read("migration_period", breeding.migration_period, 1, largest);
  settings.read("mutation", breeding.mutation, 0.01, 100);
}

Strategy read_strategy(const tools::Setting& settings) {
  const bool is_map = settings.kind == tools::Setting::Kind::map;
  Strategy strategy{(is_map ? settings.require("name") : settings).parse(strategy_named)};
  if (!is_map) return strategy;
  if (strategy.name == "nelder-mead") {
    settings.allow_only({"name", "first_reach", "shrinks"});
    settings.read("first_reach", strategy.simplex.first_reach, 0, 0.5);
    settings.read("shrinks", strategy.simplex.most_shrinks, 1, largest);
  } else if (strategy.name == "hill-climb") {
    settings.allow_only({"name", "first_stride"});
    settings.read("first_stride", strategy.climb.first_stride, 0, 1);
  } else if (strategy.name == "anneal") {
    settings.allow_only({"name", "seed", "first_temperature", "last_temperature", "trials"});
    read_cooling(settings, strategy.cooling);
  } else if (strategy.name == "spea2") {
    settings.allow_only({"name", "seed", "islands", "population", "migration_period", "mutation"});
    read_breeding(settings, strategy.breeding);
  } else if (strategy.name == "random") {
    settings.allow_only({"name", "seed"});
  } else {
    settings.allow_only({"name", "grid", "valleys", "refinements", "sweeps"});
    settings.read("grid", strategy.survey.grid, 1, largest);
    settings.read("valleys", strategy.survey.valleys, 1, largest);
    settings.read("refinements", strategy.survey.refinements, 0, largest);
    settings.read("sweeps", strategy.survey.sweeps, 1, largest);
  }
  settings.read("seed", strategy.seed, 0, UINT32_MAX);
  return strategy;
}

}  // namespace sluice::search
