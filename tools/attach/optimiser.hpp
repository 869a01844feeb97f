// Turns the times of passes into the next values to try. It knows nothing of processes.
#pragma once

#include <map>
#include <optional>

#include "tools/attach/options.hpp"
#include "tools/search/statistics.hpp"
#include "tools/search/strategies.hpp"

namespace sluice::attach {

using Values = std::vector<std::int64_t>;

/// It measures the program as it was found, follows a search, and then lets the best few take turns, since one lucky
/// measurement proves little.
class Optimiser {
 public:
  Optimiser(const Place& place, Values found);

  /// It changes with the values.
  unsigned round() const { return round_; }
  /// Nothing while the program is left as it was found.
  std::optional<Values> values() const;

  void add(double seconds);
  bool has_enough() const;
  void next_round();
  /// Settles for the best so far.
  void cut_short();
  bool is_over() const { return phase_ == Phase::over; }

  std::string describe() const;

 private:
  enum class Phase : std::uint8_t { as_found, searching, racing, over };
  using Times = std::map<search::Point, search::Samples>;

  static std::vector<search::Point> fastest(const Times& times, std::size_t count);
  Values values_at(const search::Point& point) const;
  void follow_search();
  void follow_race();

  const Place& place_;
  Values found_;
  std::optional<search::Point> start_;  // if that is among the choices
  std::unique_ptr<search::Search> search_;
  Phase phase_ = Phase::as_found;
  unsigned round_ = 0;
  std::size_t passes_ = 0;
  std::optional<search::Point> point_;
  search::Samples samples_;  // of this round
  double found_time_ = 0;
  double least_time_ = 0;
  Times searched_;
  Times raced_;
  std::vector<search::Point> turns_;
  bool is_cut_short_ = false;
};

}  // namespace sluice::attach
