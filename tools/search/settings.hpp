// Reads a search's settings from a YAML file.
#pragma once

#include "tools/search/strategies.hpp"
#include "tools/support/settings_file.hpp"

namespace sluice::search {

/// Fails unless it is one of `strategy_names`.
std::string strategy_named(const std::string& name);

/// The keys `islands`, `population`, `migration_period` and `mutation`, where the map has them.
void read_breeding(const tools::Setting& settings, Breeding& breeding);

/// A name, or a map with the `name` and that search's own keys.
Strategy read_strategy(const tools::Setting& settings);

}  // namespace sluice::search
