// The last step of a build: lower each source, and compile it.
#pragma once

#include <map>
#include <vector>

#include "codegen/generate.hpp"
#include "tools/driver/toolchain.hpp"
#include "tools/driver/whole_program.hpp"

namespace sluice::driver {

/// The files that an executable was made from, with their hashes.
using Inputs = std::map<std::string, std::string>;

/// Writes the headers into `header_folder`.
codegen::Generated lower(const CommandLine& line, const Program& program, const CheckedSource& source,
                         const Path& header_folder, const std::string& header_prefix, Reporter& reporter);

/// What the C++ compiler needs beyond a source's `flags`, to compile its lowered text in another folder.
Words flags_for_lowered(const Words& flags, const std::vector<std::string>& source_folders);

/// Lowers a source into a folder of its own, and gives the command that compiles it, but for `-o`.
Words compile_command(const CommandLine& line, const Program& program, const CheckedSource& source,
                      const Compiler& compiler, const Path& folder, Reporter& reporter);

Words link_flags(const CommandLine& line, const Program& program);
bool needs_runtime(const CommandLine& line, const Program& program);

/// For `build -c`: an object for each source, with its summary beside it.
void compile_objects(const CommandLine& line, const Program& program, const Compiler& compiler, Reporter& reporter);

Inputs compile_and_link(const CommandLine& line, const Program& program, const Compiler& compiler, const Path& output,
                        Reporter& reporter);

/// Writes the file that -MD asks for, if it does.
void write_dependencies(const CommandLine& line, const CheckedSource& source, const Path& output);

}  // namespace sluice::driver
