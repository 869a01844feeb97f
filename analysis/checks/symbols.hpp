// Link-time checks of the units' symbols: that a filter has the same stream types in every file, and that what is used
// is defined. The linker cannot do the first, since a return type is no part of a symbol's name.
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
