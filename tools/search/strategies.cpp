#include "tools/search/strategies.hpp"

namespace sluice::search {
namespace {

class RandomSearch final : public Search {
 public:
  RandomSearch(Space space, Point start, std::uint64_t seed)
      : space_(std::move(space)), trial_(std::move(start)), random_(seed) {}

  Point ask() const override { return trial_; }
  void tell(double /*score*/) override {
    for (std::size_t i = 0; i < space_.size(); ++i) trial_[i] = static_cast<int>(random_.below(space_[i].count));
  }
  bool is_over() const noexcept override { return false; }

 private:
  Space space_;
  Point trial_;
  RandomSource random_;
};

}  // namespace

std::unique_ptr<Search> make_search(const Strategy& strategy, const Space& space, const Point& start) {
  if (strategy.name == "nelder-mead") return make_nelder_mead(space, start, strategy.simplex);
  if (strategy.name == "hill-climb") return make_hill_climb(space, start, strategy.climb);
  if (strategy.name == "anneal") return make_anneal(space, start, strategy.seed, strategy.cooling);
  if (strategy.name == "random") return std::make_unique<RandomSearch>(space, start, strategy.seed);
  if (strategy.name != "spea2") return make_survey(space, start, strategy.survey);
  std::vector<Gene> genes;
  genes.reserve(space.size());
  for (std::size_t i = 0; i < space.size(); ++i)
    genes.push_back({space[i], start[i], 1 / static_cast<double>(space.size())});
  Breeding breeding = strategy.breeding;
  breeding.seed = strategy.seed;
  return std::make_unique<Spea2>(std::move(genes), breeding);
}

}  // namespace sluice::search
