// What the steps of a build hand to one another.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/ir/summary.hpp"
#include "analysis/tuning/listing.hpp"
#include "analysis/tuning/plan.hpp"
#include "tools/pipeline/options.hpp"

namespace sluice::tools {

struct CheckedSource {
  Path path;
  Words flags;
  frontend::Unit unit;
  analysis::Summary summary;
  bool may_fuse = true;
  std::vector<analysis::TuningPlan> tuning;  // for each file of the unit
};

/// The text of the files that diagnostics point into.
class SourceTexts {
 public:
  void add(const frontend::Unit& unit);
  /// Reads a file that no unit has. Null if that fails.
  frontend::SourceRef open(const std::string& real_path);

 private:
  std::map<std::string, frontend::SourceRef> files_;
};

struct Program {
  std::vector<CheckedSource> sources;
  std::vector<analysis::Summary> compiled;  // of the objects and libraries that it links
  bool is_closed = false;                   // it is known to link nothing else
  analysis::Outlines outlines;
  SourceTexts texts;
  analysis::Module code;                 // all of it, once it is linked
  std::set<std::string> compiled_files;  // the real paths of the files behind `compiled`
  analysis::RepairPlan repairs;
  std::vector<analysis::CallVerdict> linked_verdicts;  // on the replicated calls in `compiled`
  double checking_seconds = 0;
  double extracting_seconds = 0;
};

/// The real paths of the files that `-include` brings in. The C++ compiler reads those from where they are, so no edit
/// of them would take effect.
std::set<std::string> forced_headers(const CheckedSource& source);

analysis::Listing list_parameters(const Program& program);

}  // namespace sluice::tools
