// The checks that need all the files of a program.
#pragma once

#include <functional>
#include <span>

#include "analysis/ir/summary.hpp"

namespace sluice::analysis {

struct ProgramOptions {
  /// Whether the summaries are all that goes into an executable, so that what they lack is missing.
  bool is_closed = false;
  /// Gives the text of a source file for a diagnostic, or null.
  std::function<frontend::SourceRef(const std::string& path)> open;
};

frontend::Diagnostics check_program(std::span<const Summary* const> units, const ProgramOptions& options);

}  // namespace sluice::analysis
