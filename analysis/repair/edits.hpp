// The result of repair, as code generation takes it: for each file, the text to put around or in place of its ranges.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontend/basic/source.hpp"

namespace sluice::analysis {

struct RepairEdit {
  frontend::Range range;
  std::string before;
  std::string after;
  bool replaces = false;  // with `before`; otherwise the two go around the range
};

struct FileRepairs {
  std::vector<RepairEdit> edits;  // of two around one range, the later is outside
  bool needs_atomic = false;
};

/// By the files' real paths.
using RepairPlan = std::map<std::string, FileRepairs>;

}  // namespace sluice::analysis
