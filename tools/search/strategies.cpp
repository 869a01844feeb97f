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

std::unique_ptr<Search> make_search(std::string_view name, const Space& space, const Point& start, std::uint64_t seed) {
  if (name == "nelder-mead") return make_nelder_mead(space, start);
  if (name == "hill-climb") return make_hill_climb(space, start);
  if (name == "anneal") return make_anneal(space, start, seed);
  if (name == "random") return std::make_unique<RandomSearch>(space, start, seed);
  if (name != "spea2") return make_survey(space, start);
  std::vector<Gene> genes;
  genes.reserve(space.size());
  for (std::size_t i = 0; i < space.size(); ++i)
    genes.push_back({space[i], start[i], 1 / static_cast<double>(space.size())});
  return std::make_unique<Spea2>(std::move(genes), Breeding{.seed = seed});
}

}  // namespace sluice::search
