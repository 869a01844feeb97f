// The first step of a build. Runs the front end on each source and translates it to IR, reads the summaries of the
// objects that are linked, and gives a `Program`. No later step needs Clang.
#pragma once

#include "frontend/frontend.hpp"
#include "tools/pipeline/program.hpp"
#include "tools/support/reporter.hpp"

namespace sluice::tools {

/// What an editor or the profiler adds to the files on disk.
struct Editing {
  std::vector<frontend::SourceRef> unsaved;
  Path preamble_folder;
  bool is_quick = false;                                            // as in frontend::Options
  std::function<void(const frontend::Checker&)> inspect = nullptr;  // likewise
};

/// Checks each source, and sums it up. The program can be analysed unless `diagnostics` gets an error.
Program extract(const BuildOptions& options, frontend::Diagnostics& diagnostics, const Editing& editing = {});

/// The same, but it fails for errors.
Program extract(const BuildOptions& options, Reporter& reporter);

/// Whether a source's stages may run as one.
bool may_fuse(const BuildOptions& options, const Path& source);

/// Writes a source's summary beside its object.
void save_summary(const CheckedSource& source, const Path& object);

}  // namespace sluice::tools
