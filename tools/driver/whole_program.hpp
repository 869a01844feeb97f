// The first two steps of a build: extract from each file, and analyse the program once.
#pragma once

#include <vector>

#include "analysis/analyse.hpp"
#include "analysis/summary.hpp"
#include "analysis/tuning/listing.hpp"
#include "analysis/tuning/plan.hpp"
#include "frontend/frontend.hpp"
#include "tools/driver/command_line.hpp"
#include "tools/driver/reporter.hpp"

namespace sluice::driver {

struct CheckedSource {
  Path path;
  Words flags;
  frontend::Unit unit;
  analysis::Summary summary;
  bool may_fuse = true;
  std::vector<analysis::TuningPlan> tuning;  // for each file of the unit
};

struct Program {
  std::vector<CheckedSource> sources;
  std::vector<analysis::Summary> compiled;  // of the objects and libraries that it links
  bool is_closed = false;                   // it is known to link nothing else
  analysis::Outlines outlines;
  analysis::Module code;  // all of it, once it is analysed
  analysis::RepairPlan repairs;
  std::vector<analysis::CallVerdict> linked_verdicts;  // on the replicated calls in `compiled`
  std::string dump;
  double checking_seconds = 0;
  double extracting_seconds = 0;
};

/// What an editor or the profiler adds to the files on disk.
struct Editing {
  std::vector<frontend::SourceRef> unsaved;
  Path preamble_folder;
  bool is_quick = false;                                            // as in frontend::Options
  std::function<void(const frontend::Checker&)> inspect = nullptr;  // likewise
};

/// Checks each source, and sums it up. The program can be analysed unless `diagnostics` gets an error.
Program extract(const CommandLine& line, frontend::Diagnostics& diagnostics, const Editing& editing = {});

/// The same, but it fails for errors.
Program extract(const CommandLine& line, Reporter& reporter);

/// The real paths of the files that `-include` brings in. The C++ compiler reads those from where they are, so no edit
/// of them would take effect.
std::set<std::string> forced_headers(const CheckedSource& source);

/// Whether a source's stages may run as one.
bool may_fuse(const CommandLine& line, const Path& source);

/// Checks the sources, and the objects that have summaries, as one program, and plans its repairs and its tuning.
void analyse(const CommandLine& line, Program& program, Reporter& reporter);

/// Both steps.
Program examine(const CommandLine& line, Reporter& reporter);

analysis::Listing list_parameters(const Program& program);

/// Writes a source's summary beside its object.
void save_summary(const CheckedSource& source, const Path& object);

}  // namespace sluice::driver
