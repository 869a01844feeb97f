#include <algorithm>
#include <map>
#include <numeric>

#include "tools/search/strategies.hpp"

namespace sluice::search {
namespace {

class Survey final : public Search {
 public:
  Survey(Space space, const Point& start, SurveyPlan plan)
      : space_(std::move(space)), plan_(plan), best_(start), pending_{start} {}

  Point ask() const override { return pending_.back(); }
  bool is_over() const noexcept override { return pending_.empty(); }

  void tell(double score) override {
    scores_[ask()] = score;
    if (score > scores_[best_]) {
      best_ = ask();
      last_gain_ = turn_;
    }
    pending_.pop_back();
    while (pending_.empty() && turn_ < std::min(last_gain_ + space_.size(), plan_.sweeps * space_.size())) advance();
  }

 private:
  std::size_t axis() const { return turn_ % space_.size(); }

  void advance() {
    if (step_ == 0) {
      lay_grid();
    } else if (step_ <= plan_.refinements) {
      refine();
    }
    if (++step_ <= plan_.refinements + 1) return;
    step_ = 0;
    ++turn_;
  }

  void want(std::int64_t value) {
    Point point = best_;
    point[axis()] = static_cast<int>(value);
    if (!scores_.contains(point) && std::ranges::count(pending_, point) == 0) pending_.push_back(std::move(point));
  }

  /// Sizes matter by their ratios, so the low end gets more. The order leaps about, so that a drift of the machine's
  /// speed is not taken for a slope, and a search that is cut short has seen all regions.
  void lay_grid() {
    const std::int64_t last = space_[axis()].count - 1;
    std::int64_t leap = 3 * plan_.grid / 8;
    while (std::gcd(leap, plan_.grid + 1) != 1) ++leap;  // so that it comes to every point
    for (std::int64_t value = 1; value * plan_.grid < 4 * last; value = (2 * value) + 1) want(value);
    for (std::int64_t step = 0; step <= plan_.grid; ++step) want(step * leap % (plan_.grid + 1) * last / plan_.grid);
  }

  /// Halves the gaps on both sides of the best few values that beat their neighbours.
  void refine() {
    std::vector<std::pair<std::int64_t, double>> line;
    for (const auto& [point, score] : scores_) {
      Point moved = point;
      moved[axis()] = best_[axis()];
      if (moved == best_) line.emplace_back(point[axis()], score);
    }
    const auto before = [](std::size_t index) { return index - std::min<std::size_t>(index, 1); };
    const auto after = [&](std::size_t index) { return std::min(index + 1, line.size() - 1); };
    Indices peaks;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i].second >= std::max(line[before(i)].second, line[after(i)].second)) peaks.push_back(i);
    }
    std::ranges::stable_sort(peaks, std::greater(), [&](std::size_t index) { return line[index].second; });
    peaks.resize(std::min<std::size_t>(peaks.size(), step_ <= plan_.refinements / 2 ? plan_.valleys : 1));
    for (const std::size_t peak : peaks) {
      for (const std::size_t side : {before(peak), after(peak)}) want((line[peak].first + line[side].first) / 2);
    }
  }

  Space space_;
  SurveyPlan plan_;
  Point best_;
  std::vector<Point> pending_;
  std::map<Point, double> scores_;
  std::size_t turn_ = 0;  // each is for one parameter
  std::size_t last_gain_ = 0;
  int step_ = 0;
};

}  // namespace

std::unique_ptr<Search> make_survey(Space space, const Point& start, SurveyPlan plan) {
  return std::make_unique<Survey>(std::move(space), start, plan);
}

}  // namespace sluice::search
