#include "tools/search/spea2.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace sluice::search {
namespace {

using Individual = Spea2::Individual;
using Individuals = Spea2::Individuals;

constexpr double first_generation_boost = 2;
constexpr double share_of_cheap_children = 0.3;
constexpr int attempts_at_novelty = 32;

double normal(RandomSource& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.fraction()));
  return radius * std::cos(2 * std::numbers::pi * random.fraction());
}

/// For each, the distances to all, nearest first.
std::vector<std::vector<double>> neighbourhoods(const Individuals& all) {
  std::vector<Costs> costs;
  for (const Individual& each : all) costs.push_back(each.costs);
  costs = normalised(std::move(costs));
  std::vector<std::vector<double>> rows(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Costs& other : costs) rows[i].push_back(distance(costs[i], other));
    std::ranges::sort(rows[i]);
  }
  return rows;
}

/// One's strength is how many it dominates. Its fitness is the strength of those that dominate it, plus a crowding
/// below 1. The result has each point once, the fittest first.
Individuals ranked(Individuals all, const Individuals& more) {
  for (const Individual& each : more) {
    if (std::ranges::count(all, each.point, &Individual::point) == 0) all.push_back(each);
  }
  const auto distances = neighbourhoods(all);
  const auto kth = static_cast<std::size_t>(std::sqrt(all.size()));
  for (std::size_t i = 0; i < all.size(); ++i) all[i].fitness = 1 / (distances[i][std::min(kth, all.size() - 1)] + 2);
  for (const Individual& strong : all) {
    const auto is_beaten = [&](const Individual& each) { return dominates(strong.costs, each.costs); };
    const auto strength = static_cast<double>(std::ranges::count_if(all, is_beaten));
    for (Individual& each : all) each.fitness += is_beaten(each) ? strength : 0;
  }
  std::ranges::stable_sort(all, {}, &Individual::fitness);
  return all;
}

/// The fittest; or if too many are not dominated, those that are spread most evenly.
Individuals survivors(Individuals all, std::size_t count) {
  while (all.size() > count && all.back().fitness >= 1) all.pop_back();
  while (all.size() > count) {
    const auto distances = neighbourhoods(all);
    all.erase(all.begin() + (std::ranges::min_element(distances) - distances.begin()));
  }
  return all;
}

}  // namespace

Spea2::Spea2(std::vector<Gene> genes, const Breeding& breeding, const std::vector<Point>& founders)
    : genes_(std::move(genes)), breeding_(breeding), random_(breeding.seed), islands_(breeding.islands) {
  for (const Gene& gene : genes_) usual_.push_back(gene.usual);
  seen_.insert(children_.emplace_back(usual_));
  for (const Point& founder : founders) {
    if (seen_.insert(founder).second) children_.push_back(founder);
  }
  const std::size_t given = children_.size();
  for (std::size_t i = given; i < breeding_.islands * breeding_.population; ++i) {
    Point child = mutated(children_[random_.below(given)], first_generation_boost, /*only_cheap=*/false);
    if (seen_.insert(child).second) children_.push_back(std::move(child));
  }
}

void Spea2::tell_costs(Costs costs) {
  if (!costs.empty()) islands_[told_ % islands_.size()].population.push_back({ask(), std::move(costs)});
  if (++told_ == children_.size()) breed();
}

void Spea2::breed() {
  ++generation_;
  std::vector<Individuals> parents;
  for (Island& island : islands_) {
    parents.push_back(ranked(std::move(island.archive), std::exchange(island.population, {})));
    island.archive = survivors(parents.back(), breeding_.population);
    merged_ = ranked(std::move(merged_), island.archive);
  }
  merged_ = survivors(std::move(merged_), breeding_.islands * breeding_.population);
  for (std::size_t i = 0; i < islands_.size() && !merged_.empty(); ++i) {
    if (generation_ % breeding_.migration_period != 0 && !parents[i].empty()) continue;
    const Individuals migrants{tournament(merged_), tournament(merged_)};
    parents[i] = ranked(std::move(parents[i]), migrants);
    islands_[i].archive = survivors(parents[i], breeding_.population);
  }

  children_.clear();
  told_ = 0;
  const std::size_t wanted = breeding_.islands * breeding_.population;
  for (std::size_t attempt = 0; attempt < attempts_at_novelty * wanted && children_.size() < wanted; ++attempt) {
    Point child = child_of(parents[children_.size() % islands_.size()]);
    if (seen_.insert(child).second) children_.push_back(std::move(child));
  }
}

const Individual& Spea2::tournament(const Individuals& among) {
  const Individual& one = among[random_.below(among.size())];
  const Individual& other = among[random_.below(among.size())];
  return other.fitness < one.fitness ? other : one;
}

Point Spea2::child_of(const Individuals& parents) {
  if (parents.empty()) return mutated(usual_, 1, /*only_cheap=*/false);
  Point child = tournament(parents).point;
  const Point& other = tournament(parents).point;
  const bool only_cheap = random_.fraction() < share_of_cheap_children;
  for (std::size_t i = 0; i < genes_.size(); ++i) {
    if (only_cheap && !genes_[i].is_cheap) continue;
    if (random_.below(2) == 0) child[i] = other[i];
    if (random_.fraction() < genes_[i].fading) child[i] = genes_[i].usual;
  }
  return mutated(std::move(child), 1, only_cheap);
}

Point Spea2::mutated(Point point, double boost, bool only_cheap) {
  for (std::size_t i = 0; i < genes_.size(); ++i) {
    const Gene& gene = genes_[i];
    if (gene.dimension.count > 1 && (gene.is_cheap || !only_cheap) &&
        random_.fraction() < boost * breeding_.mutation * gene.rate)
      point[i] = other_value(gene.dimension, point[i]);
  }
  return point;
}

/// A number is drawn from a normal distribution about the present one, which at first is the usual one.
int Spea2::other_value(const Dimension& dimension, int value) {
  if (!dimension.is_ordered())
    return static_cast<int>((value + 1 + random_.below(dimension.count - 1)) % dimension.count);
  const double deviation = dimension.count / (random_.below(2) == 0 ? 4.0 : 16.0);
  const double step = deviation * normal(random_);
  return static_cast<int>(
      std::clamp(value + (step < 0 ? std::floor(step) : std::ceil(step)), 0.0, dimension.count - 1.0));
}

}  // namespace sluice::search
