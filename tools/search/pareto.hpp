// Comparing results that have several costs.
#pragma once

#include <cstddef>
#include <vector>

namespace sluice::search {

/// One for each objective. Lower is better.
using Costs = std::vector<double>;
using Indices = std::vector<std::size_t>;

/// Whether `one` is nowhere worse than `other`, and somewhere better.
bool dominates(const Costs& one, const Costs& other);

/// Those that nothing dominates, in the order of their costs. Of equal ones it has the first.
Indices front_of(const std::vector<Costs>& all);

/// Scales each objective to the range from 0 to 1, so that distances weigh them alike.
std::vector<Costs> normalised(std::vector<Costs> all);
double distance(const Costs& one, const Costs& other);

/// Picks about `count` that stand for the rest, by k-means. The best in each objective is always among them.
Indices thin(const std::vector<Costs>& front, std::size_t count);

}  // namespace sluice::search
