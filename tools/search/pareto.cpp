#include "tools/search/pareto.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace sluice::search {
namespace {

Indices all_indices(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::size_t nearest(const std::vector<Costs>& among, const Costs& to) {
  return std::ranges::min_element(among, {}, [&](const Costs& each) { return distance(each, to); }) - among.begin();
}

/// Moves the centres from `first_free` on to the means of the points that are nearest to them.
void recentre(const std::vector<Costs>& points, std::vector<Costs>& centres, std::size_t first_free) {
  std::vector<Costs> sums(centres.size(), Costs(points[0].size()));
  std::vector<double> counts(centres.size());
  for (const Costs& point : points) {
    const std::size_t cluster = nearest(centres, point);
    std::ranges::transform(sums[cluster], point, sums[cluster].begin(), std::plus());
    ++counts[cluster];
  }
  for (std::size_t i = first_free; i < centres.size(); ++i) {
    if (counts[i] > 0) std::ranges::transform(sums[i], centres[i].begin(), [&](double sum) { return sum / counts[i]; });
  }
}

}  // namespace

bool dominates(const Costs& one, const Costs& other) {
  return one != other && std::ranges::equal(one, other, std::less_equal());
}

Indices front_of(const std::vector<Costs>& all) {
  Indices order = all_indices(all.size());
  std::ranges::sort(order, {}, [&](std::size_t index) { return std::pair(all[index], index); });
  Indices front;
  for (const std::size_t index : order) {
    const auto covers = [&](std::size_t kept) { return all[kept] == all[index] || dominates(all[kept], all[index]); };
    if (std::ranges::none_of(front, covers)) front.push_back(index);
  }
  return front;
}

std::vector<Costs> normalised(std::vector<Costs> all) {
  for (std::size_t axis = 0; !all.empty() && axis < all[0].size(); ++axis) {
    const auto [least, most] = std::ranges::minmax(all, {}, [&](const Costs& each) { return each[axis]; });
    const double range = most[axis] - least[axis];
    for (Costs& each : all) each[axis] = range > 0 ? (each[axis] - least[axis]) / range : 0;
  }
  return all;
}

double distance(const Costs& one, const Costs& other) {
  const auto squared_gap = [](double left, double right) { return (left - right) * (left - right); };
  return std::sqrt(std::inner_product(one.begin(), one.end(), other.begin(), 0.0, std::plus(), squared_gap));
}

// The extremes are centres that never move. The others start as far from those as they can.
Indices thin(const std::vector<Costs>& front, std::size_t count) {
  if (front.size() <= count) return all_indices(front.size());
  const std::vector<Costs> points = normalised(front);
  std::vector<Costs> centres;
  for (std::size_t axis = 0; axis < points[0].size(); ++axis) {
    const Costs extreme = std::ranges::min(points, {}, [&](const Costs& each) { return each[axis]; });
    if (std::ranges::count(centres, extreme) == 0) centres.push_back(extreme);
  }
  const std::size_t extremes = centres.size();
  const auto remoteness = [&](const Costs& each) { return distance(each, centres[nearest(centres, each)]); };
  while (centres.size() < count) centres.push_back(std::ranges::max(points, {}, remoteness));

  constexpr int rounds = 32;
  for (int round = 0; round < rounds; ++round) recentre(points, centres, extremes);
  std::set<std::size_t> kept;
  for (const Costs& centre : centres) kept.insert(nearest(points, centre));
  return {kept.begin(), kept.end()};
}

}  // namespace sluice::search
