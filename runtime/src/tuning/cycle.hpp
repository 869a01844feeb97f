// Runs a search on live knobs: it sets the values that the search asks for, and tells it the pulse that they give.
#pragma once

#include <memory>
#include <vector>

#include "../support/settings.hpp"
#include "knob.hpp"

namespace sluice::detail {

class Cycle {
 public:
  explicit Cycle(std::vector<Knob*> knobs);
  Cycle(const Cycle&) = delete;
  Cycle& operator=(const Cycle&) = delete;
  virtual ~Cycle() = default;

  const std::vector<Knob*>& knobs() const noexcept { return knobs_; }
  bool is_resting() const noexcept { return search_ == nullptr; }

  /// Takes the pulse under the present values, and sets the next. Returns whether those differ.
  bool advance(double pulse);

 protected:
  virtual void take(double pulse) = 0;

  Space space() const;
  Point best_point() const;
  void try_out(const Point& point) const;
  void keep_present_values() const;
  void go_back_to_best() const;

  std::unique_ptr<Search> search_;

 private:
  std::vector<Knob*> knobs_;
};

/// XJava's: each point is measured once, and the cycle rests for good when the search no longer gains.
std::unique_ptr<Cycle> make_plain_cycle(std::vector<Knob*> knobs, Strategy strategy);

/// Measures the best point before and after each other one, keeps only gains beyond the noise, and searches again
/// when the load changes.
std::unique_ptr<Cycle> make_careful_cycle(std::vector<Knob*> knobs);

}  // namespace sluice::detail
