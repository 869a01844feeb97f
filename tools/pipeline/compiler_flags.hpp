// Reads the flags that can stand in a C++ compiler's command: its own, and those that Sluice adds.
#pragma once

#include "tools/pipeline/options.hpp"
#include "tools/support/cursor.hpp"

namespace sluice::tools {

/// Each takes the next flag if it is of its kind, and returns whether it was.
bool take_toolchain_flag(Cursor& cursor, BuildOptions& options);
bool take_sluice_flag(Cursor& cursor, BuildOptions& options);

/// Replaces each `@file`, which is relative to `folder`, by its words.
Words expand_response_files(const Words& words, const Path& folder = {});

/// What a C++ compiler's command, run in `folder`, says of how to check its source. Other words are passed over.
BuildOptions parse_compiler_command(const Words& words, const Path& folder);

/// Whether a flag asks for a standard before C++20.
bool is_older_standard(std::string_view word);

/// Whether a flag is for Sluice alone, so that a C++ compiler would refuse it.
bool is_own_flag(const std::string& word);

/// The flags for one source: the defaults, then those from compile_commands.json, then the command line's. With
/// an empty path, those that all C++ sources have.
Words flags_for(const BuildOptions& options, const Path& source);

}  // namespace sluice::tools
