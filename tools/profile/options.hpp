// What the user asks of `sluice profile`.
#pragma once

#include "tools/command_line/command_line.hpp"
#include "tools/profile/statistics.hpp"

namespace sluice::profile {

using tools::Path;
using tools::Words;

struct Input {
  std::string name;
  std::string spec;  // an expression
};

struct Options {
  tools::CommandLine build;
  std::string function;  // as the user wrote it, without a line
  unsigned line = 0;     // picks one of several with that name
  std::vector<Input> inputs;
  bool runs_program = false;  // as a whole

  Accuracy accuracy;
  double confidence = 0.95;
  std::uint64_t seed = 1;
  double budget = 30;  // in seconds, like the next
  std::optional<double> timeout;
  std::uint64_t most_samples = 1'000'000;
  bool counts_all = false;
  bool always_derives = false;

  bool is_static = false;
  bool wants_json = false;
  bool wants_help = false;
  std::optional<Path> output;
};

Options parse_options(const Words& words);

extern const char* const help_text;

}  // namespace sluice::profile
