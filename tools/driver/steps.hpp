// The three steps of a build: extract from each file, analyse the program once, then lower and compile.
#pragma once

#include <map>
#include <vector>

#include "analysis/summary.hpp"
#include "codegen/generate.hpp"
#include "tools/driver/command_line.hpp"
#include "tools/driver/toolchain.hpp"

namespace sluice::driver {

struct CheckedSource {
  Path path;
  Words flags;
  frontend::Unit unit;
  analysis::Summary summary;
};

using Program = std::vector<CheckedSource>;

/// The files that an executable was made from, with their hashes.
using Inputs = std::map<std::string, std::string>;

void show(const frontend::Diagnostics& diagnostics);

/// Shows the diagnostics, and fails if there is an error among them.
void report(const frontend::Diagnostics& diagnostics);

/// Step one: checks each source, and sums it up.
Program extract(const CommandLine& line);

/// Step two: checks the sources, and the objects that have summaries, as one program.
void analyse(const CommandLine& line, const Program& program, bool makes_executable);

/// The first half of step three. Writes the headers into `header_folder`.
codegen::Generated lower(const CommandLine& line, const CheckedSource& source, const Path& header_folder,
                         const std::string& header_prefix);

/// Step three for `build -c`: an object for each source, with its summary beside it.
void compile_objects(const CommandLine& line, const Program& program, const Compiler& compiler);

/// Step three for an executable.
Inputs compile_and_link(const CommandLine& line, const Program& program, const Compiler& compiler, const Path& output);

/// Writes the file that -MD asks for, if it does.
void write_dependencies(const CommandLine& line, const CheckedSource& source, const Path& output);

}  // namespace sluice::driver
