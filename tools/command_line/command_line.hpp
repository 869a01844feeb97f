// The subcommand and the flags that the user has given.
#pragma once

#include "tools/pipeline/options.hpp"

namespace sluice::tools {

enum class Command : std::uint8_t {
  help,
  version,
  run,
  build,
  emit,
  check,
  tidy,
  ast,
  graph,
  params,
  lsp,
  profile,
  // These take no compiler flags, and read their arguments themselves.
  format,
  report,
  step,
};

struct CommandLine : BuildOptions {
  Command command = Command::help;
  bool compiles_only = false;
  bool takes_c = false;
  Words program_arguments;  // or those for clang-tidy, or of a command that reads its own
  bool lists_json = false;
  std::optional<Path> report;  // of a run, for the picture

  bool runs() const { return command == Command::run || command == Command::profile; }
};

/// Fails for anything that is wrong with the words themselves. The tuner and the profiler also take C sources.
CommandLine parse_command_line(const Words& words, bool takes_c = false);

extern const char* const help_text;

}  // namespace sluice::tools
