// The evolutionary search SPEA2 (Zitzler, Laumanns and Thiele, 2001), with the changes of TACT (Vardanyan, 2015):
// several populations, migration through a merged archive, and parents from both archive and population.
#pragma once

#include <set>
#include <span>

#include <sluice/tuning/random_source.hpp>
#include <sluice/tuning/search.hpp>
#include "tools/search/pareto.hpp"

namespace sluice::search {

using detail::Dimension;
using detail::Point;
using detail::RandomSource;
using detail::Search;
using detail::Space;

struct Gene {
  Dimension dimension;
  int usual = 0;
  double rate = 0;        // the chance that it mutates in a child
  double fading = 0;      // the chance that it goes back to its usual value
  bool is_cheap = false;  // some children differ from a parent in such genes alone
};

struct Breeding {
  std::size_t islands = 2;
  std::size_t population = 6;  // of each island, and the size of its archive
  std::uint64_t seed = 1;
  int migration_period = 2;  // in generations
  double mutation = 1;       // times each gene's own rate
};

/// The same seed and costs always give the same points.
class Spea2 final : public Search {
 public:
  struct Individual {
    Point point;
    Costs costs;
    double fitness = 0;  // lower is better, and below 1 nothing dominates it
  };
  using Individuals = std::vector<Individual>;

  /// The usual values come first, then the `founders`.
  Spea2(std::vector<Gene> genes, const Breeding& breeding, const std::vector<Point>& founders = {});

  Point ask() const override { return children_[told_]; }
  void tell(double score) override { tell_costs({-score}); }
  /// A point with no costs is out.
  void tell_costs(Costs costs);
  /// It is over when it can think of nothing new.
  bool is_over() const noexcept override { return children_.empty(); }

  /// What it will ask for whatever it is told, so that the caller can prepare several at once.
  std::span<const Point> upcoming() const { return std::span(children_).subspan(told_); }
  int generation() const { return generation_; }
  /// The best of all islands, as of the last whole generation.
  const Individuals& archive() const { return merged_; }

 private:
  struct Island {
    Individuals population;
    Individuals archive;
  };

  void breed();
  Point child_of(const Individuals& parents);
  Point mutated(Point point, double boost, bool only_cheap);
  int other_value(const Dimension& dimension, int value);
  const Individual& tournament(const Individuals& among);

  std::vector<Gene> genes_;
  Breeding breeding_;
  RandomSource random_;
  Point usual_;
  std::vector<Island> islands_;
  Individuals merged_;
  std::vector<Point> children_;  // dealt to the islands in turn
  std::size_t told_ = 0;
  int generation_ = 0;
  std::set<Point> seen_;
};

}  // namespace sluice::search
