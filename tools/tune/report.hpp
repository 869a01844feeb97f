// The results of a search, for people and for programs.
#pragma once

#include "tools/tune/winner.hpp"

namespace sluice::tune {

struct Results {
  std::string title;
  std::vector<Objective> objectives;
  std::vector<Trial> trials;  // the first is that of -O2
  Verdict verdict;
  Words notes;

  /// A few trials that stand for the Pareto front.
  std::vector<Trial> thinned_front() const;
};

std::string front_json(const Results& results);

/// One page that needs no other file.
std::string report_html(const Results& results);

}  // namespace sluice::tune
