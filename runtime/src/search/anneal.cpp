#include <algorithm>
#include <cmath>
#include <utility>

#include <sluice/tuning/random_source.hpp>
#include <sluice/tuning/search.hpp>

namespace sluice::detail {
namespace {

class Anneal final : public Search {
 public:
  Anneal(Space space, const Point& start, std::uint64_t seed, Cooling settings)
      : space_(std::move(space)), settings_(settings), current_(start), trial_(start), random_(seed) {
    for (std::size_t i = 0; i < space_.size(); ++i) {
      if (space_[i].count > 1) movable_.push_back(i);
    }
    const double trials = settings.trials * static_cast<double>(movable_.size() + 1);
    cooling_ = std::pow(settings.last_temperature / settings.first_temperature, 1 / trials);
  }

  Point ask() const override { return trial_; }

  void tell(double score) override {
    if (score >= current_score_ || random_.fraction() < std::pow(score / current_score_, 1 / temperature_)) {
      current_ = trial_;
      current_score_ = score;
    }
    temperature_ *= cooling_;
    if (is_over()) return;
    trial_ = current_;
    const std::size_t moved = movable_[random_.below(movable_.size())];
    trial_[moved] = neighbour(space_[moved], trial_[moved]);
  }

  bool is_over() const noexcept override { return temperature_ < settings_.last_temperature || movable_.empty(); }

 private:
  /// Another value, which for an integer lies the nearer the colder it is.
  int neighbour(const Dimension& dimension, int value) {
    const double share = dimension.is_ordered() ? std::sqrt(temperature_ / settings_.first_temperature) / 2 : 1;
    const int reach = std::max(1, static_cast<int>(share * dimension.count));
    const int low = std::max(0, value - reach);
    const int high = value + std::min(reach, dimension.count - 1 - value);
    const int other = low + static_cast<int>(random_.below(high - low));
    return other < value ? other : other + 1;
  }

  Space space_;
  Cooling settings_;
  std::vector<std::size_t> movable_;
  Point current_;
  double current_score_ = 0;
  Point trial_;
  RandomSource random_;
  double temperature_ = settings_.first_temperature;
  double cooling_;
};

}  // namespace

std::unique_ptr<Search> make_anneal(Space space, const Point& start, std::uint64_t seed, Cooling settings) {
  return std::make_unique<Anneal>(std::move(space), start, seed, settings);
}

}  // namespace sluice::detail
