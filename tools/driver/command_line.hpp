// What the user asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analyse.hpp"
#include "tools/driver/files.hpp"
#include "tools/driver/process.hpp"

namespace sluice::driver {

enum class Command : std::uint8_t { help, version, run, build, emit, check, ast, graph, params, lsp, step, profile };

struct DependencyOptions {
  bool is_wanted = false;
  bool skips_system_headers = false;
  bool adds_phony_targets = false;
  Path file;
  Words targets;  // as make is to read them
};

struct CommandLine {
  Command command = Command::help;
  std::vector<Path> sources;
  std::vector<Path> objects;  // and libraries that are named as files
  std::optional<Path> output;
  bool compiles_only = false;

  Words compile_flags;  // for the front end and the C++ compiler
  Words link_inputs;    // sources, objects and linker flags, in the order given
  std::string compiler;
  std::optional<Path> database_folder;
  bool may_fuse = true;
  DependencyOptions dependencies;
  Words program_arguments;  // or those of a step

  analysis::Options analysis;
  std::optional<Path> profile;  // from `sluice profile`, for the cost model
  Words warning_flags;          // those of Sluice's own
  bool reports_sarif = false;
  bool lists_json = false;
  std::optional<Path> report;  // of a run, for the picture

  bool runs() const { return command == Command::run || command == Command::profile; }
  bool links() const { return runs() || (command == Command::build && !compiles_only); }
};

/// Fails for anything that is wrong with the words themselves.
CommandLine parse_command_line(const Words& words);

/// What a C++ compiler's command, run in `folder`, says of how to check its source. Other words are passed over.
CommandLine parse_compiler_command(const Words& words, const Path& folder);

/// Whether a flag asks for a standard before C++20.
bool is_older_standard(std::string_view word);

/// Whether a flag is for Sluice alone, so that a C++ compiler would refuse it.
bool is_own_flag(const std::string& word);

/// What every source is compiled with, unless a later flag says otherwise.
Words default_flags();

/// The flags for one source: the defaults, then those from compile_commands.json, then the command line's.
Words flags_for(const CommandLine& line, const Path& source);

extern const char* const help_text;

}  // namespace sluice::driver
