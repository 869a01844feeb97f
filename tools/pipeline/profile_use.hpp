// Reads what `sluice profile --json` wrote. A function is known by its name and its text, so the rest of its file may
// change, and the file may move.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "analysis/cost/measurements.hpp"
#include "tools/support/files.hpp"
#include "tools/support/reporter.hpp"

namespace sluice::tools {

inline constexpr const char* profile_format = "sluice-profile";
inline constexpr int profile_version = 1;

/// `open` gives a file by its real path, or null.
analysis::Measurements read_profile(const Path& path, const analysis::Module& program,
                                    llvm::function_ref<frontend::SourceRef(const std::string&)> open,
                                    Reporter& reporter);

}  // namespace sluice::tools
