// Sets Clang up to read a source as the user's own compiler would: with its headers, its target and its limits.
#pragma once

#include "tools/pipeline/compiler_flags.hpp"

namespace sluice::tools {

/// The flags with which the front end checks a source. It runs the compiler once for each set of ABI flags. If there is
/// no such compiler, Clang looks for the system's headers itself.
Words front_end_flags(const BuildOptions& options, const Path& source);

}  // namespace sluice::tools
