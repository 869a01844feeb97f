#include "tools/attach/optimiser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sluice::attach {
namespace {

constexpr std::size_t most_rounds_for_each_variable = 140;
constexpr std::size_t finalists = 6;
constexpr int laps = 4;
constexpr double least_gain = 1.02;
constexpr double hopeless = 1.5;  // times the best

std::string spell(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.0f} us", 1e6 * seconds);
  return seconds < 1 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace

Optimiser::Optimiser(const Place& place, Values found) : place_(place), found_(std::move(found)) {
  search::Space space;
  search::Point start;
  for (std::size_t i = 0; i < found_.size(); ++i) {
    space.push_back({search::Dimension::Kind::integer, place.variables[i].count()});
    start.push_back(place.variables[i].nearest(found_[i]));
  }
  if (values_at(start) == found_) start_ = start;
  search_ = search::make_search(place.strategy, space, start);
}

std::optional<Values> Optimiser::values() const { return point_ ? std::optional(values_at(*point_)) : std::nullopt; }

Values Optimiser::values_at(const search::Point& point) const {
  Values values;
  for (std::size_t i = 0; i < point.size(); ++i) values.push_back(place_.variables[i].at(point[i]));
  return values;
}

void Optimiser::add(double seconds) {
  if (is_over()) return;
  samples_.push_back(seconds);
  ++passes_;
}

bool Optimiser::has_enough() const {
  const bool is_lost = phase_ == Phase::searching && 2 * samples_.size() > place_.passes && least_time_ > 0 &&
                       std::ranges::min(samples_) > hopeless * least_time_;
  return !is_over() && (samples_.size() >= place_.passes || is_lost);
}

void Optimiser::next_round() {
  const double time = search::median(std::exchange(samples_, {}));
  ++round_;
  if (!point_) {
    found_time_ = time;
    phase_ = Phase::searching;
  } else if (phase_ == Phase::searching) {
    least_time_ = searched_.empty() ? time : std::min(least_time_, time);
    searched_[*point_].push_back(time);
    search_->tell(1 / time);
  } else {
    raced_[*point_].push_back(time);
  }
  phase_ == Phase::searching ? follow_search() : follow_race();
}

void Optimiser::follow_search() {
  const std::size_t usual = most_rounds_for_each_variable * found_.size() * found_.size();
  if (!search_->is_over() && round_ <= (place_.rounds > 0 ? place_.rounds : usual)) {
    point_ = search_->ask();
    return;
  }
  phase_ = Phase::racing;
  std::vector<search::Point> best = fastest(searched_, finalists);
  if (start_ && std::ranges::count(best, *start_) == 0) best.push_back(*start_);
  for (int lap = 0; lap < laps; ++lap) turns_.insert(turns_.end(), best.begin(), best.end());
  follow_race();
}

void Optimiser::follow_race() {
  if (turns_.empty()) {
    const search::Point winner = fastest(raced_, 1)[0];
    const bool is_clear = !start_ || search::median(raced_[winner]) * least_gain < std::ranges::min(raced_[*start_]);
    point_ = is_clear ? winner : start_;
    phase_ = Phase::over;
  } else {
    point_ = std::move(turns_.back());
    turns_.pop_back();
  }
}

void Optimiser::cut_short() {
  if (is_over()) return;
  if (!searched_.empty()) point_ = fastest(searched_, 1)[0];
  raced_.clear();
  phase_ = Phase::over;
  is_cut_short_ = true;
  ++round_;
}

std::vector<search::Point> Optimiser::fastest(const Times& times, std::size_t count) {
  std::vector<search::Point> points;
  for (const auto& [point, samples] : times) points.push_back(point);
  std::ranges::sort(points, {}, [&](const search::Point& point) { return search::median(times.at(point)); });
  points.resize(std::min(count, points.size()));
  return points;
}

std::string Optimiser::describe() const {
  const std::optional<Values> best = values();
  if (!best || !point_ || searched_.empty()) return fmt::format("{} passes are too few to compare any values", passes_);
  const bool is_unchanged = !is_cut_short_ && best == found_;
  Words settings;
  for (std::size_t i = 0; i < found_.size(); ++i)
    settings.push_back(fmt::format("{}={}", place_.variables[i].name, (*best)[i]));
  return fmt::format("{} (was {}); a pass takes {} (was {}); {} {} passes", fmt::join(settings, " "),
                     fmt::join(found_, " "), spell(search::median((raced_.empty() ? searched_ : raced_).at(*point_))),
                     spell(found_time_), is_cut_short_ ? "the search was cut short after" : "settled in", passes_) +
         (is_unchanged ? "; no other value is faster beyond noise" : "");
}

}  // namespace sluice::attach
