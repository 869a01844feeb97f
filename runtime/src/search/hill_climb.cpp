#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <sluice/tuning/search.hpp>

namespace sluice::detail {
namespace {

class HillClimb final : public Search {
 public:
  HillClimb(Space space, const Point& start, Climb settings)
      : space_(std::move(space)), best_(start), trial_(start), tried_{start} {
    for (const Dimension& dimension : space_)
      strides_.push_back(std::max(1, static_cast<int>(dimension.count * settings.first_stride)));
  }

  Point ask() const override { return trial_; }

  void tell(double score) override {
    if (!best_score_ || score > *best_score_) {
      best_score_ = score;
      best_ = trial_;
    }
    // A parameter is followed for as long as it gains, and strides halve only when none does.
    do {
      for (std::size_t turns = 0; turns < space_.size(); ++turns) {
        if (try_neighbour()) return;
        current_ = (current_ + 1) % space_.size();
      }
    } while (halve_strides());
    is_over_ = true;
  }

  bool is_over() const noexcept override { return is_over_; }

 private:
  bool try_neighbour() {
    const Dimension& dimension = space_[current_];
    const auto try_value = [&](int value) {
      trial_ = best_;
      trial_[current_] = value;
      return tried_.insert(trial_).second;
    };
    if (dimension.is_ordered()) {
      const int here = best_[current_];
      const int stride = strides_[current_];
      return try_value(here + std::min(stride, dimension.count - 1 - here)) || try_value(std::max(here - stride, 0));
    }
    for (int value = 0; value < dimension.count; ++value) {
      if (try_value(value)) return true;
    }
    return false;
  }

  bool halve_strides() {
    const bool any_can = std::ranges::any_of(strides_, [](int stride) { return stride > 1; });
    for (int& stride : strides_) stride = std::max(1, stride / 2);
    return any_can;
  }

  Space space_;
  std::vector<int> strides_;
  Point best_;
  std::optional<double> best_score_;
  Point trial_;
  std::set<Point> tried_;
  std::size_t current_ = 0;
  bool is_over_ = false;
};

}  // namespace

std::unique_ptr<Search> make_hill_climb(Space space, const Point& start, Climb settings) {
  return std::make_unique<HillClimb>(std::move(space), start, settings);
}

}  // namespace sluice::detail
