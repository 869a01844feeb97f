// Choosing the winner, and finding out what it is really worth. The best of many noisy trials looks better than it is,
// so all this is measured afresh.
#pragma once

#include "tools/search/statistics.hpp"
#include "tools/tune/lab.hpp"
#include "tools/tune/trial.hpp"

namespace sluice::tune {

struct Rival {
  Trial trial;
  std::array<search::Gain, all_objectives.size()> gains{};  // the winner's over it
  bool is_same = false;                                     // binary, with the same parameters

  const search::Gain& gain(Objective objective) const { return gains[static_cast<std::size_t>(objective)]; }
};

struct Verdict {
  Trial winner;               // with no flag that leaves its binary as it is
  std::vector<Rival> rivals;  // -O2, and -O3 and -Os if they work
  std::size_t removed_flags = 0;
  bool has_gain = false;  // over -O2, in the first objective that tells them apart

  const Trial& best() const { return has_gain ? winner : rivals[0].trial; }
};

Verdict confirm(const std::vector<Trial>& trials, Lab& lab, const Options& options);

/// About how long that takes on a quiet machine.
double seconds_to_confirm(const Candidate& winner, const Lab& lab);

/// A few sentences.
Words describe(const Verdict& verdict, const std::vector<Objective>& objectives);

}  // namespace sluice::tune
