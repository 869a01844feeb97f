// All that can be chosen for a project with its compiler.
#pragma once

#include "tools/tune/lab.hpp"

namespace sluice::tune {

struct Space {
  Choices choices;
  std::vector<search::Point> founders;  // the combinations that most often win
  Words notes;                          // on what had to be left out

  std::vector<search::Gene> genes() const;
};

/// Asks the compiler, and records profiles into `out` unless they are there.
Space explore(Lab& lab, const Path& out);

}  // namespace sluice::tune
