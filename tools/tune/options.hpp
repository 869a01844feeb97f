// What `sluice tune` was asked for.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "tools/support/failure.hpp"
#include "tools/support/files.hpp"
#include "tools/support/process.hpp"
#include "tools/support/settings_file.hpp"

namespace sluice::tune {

using tools::fail;
using tools::Path;
using tools::Words;
using tools::operator+;

enum class Objective : std::uint8_t { time, size, memory, energy };
inline constexpr std::array all_objectives{Objective::time, Objective::size, Objective::memory, Objective::energy};

const char* name_of(Objective objective);

struct Options {
  bool wants_help = false;
  std::vector<Objective> objectives{Objective::time};  // the first picks the winner
  double budget = 90;                                  // in seconds
  Path out = "tuned";
  std::uint64_t seed = 1;
  bool compares_output = true;
  Words ignored_files;  // patterns
  std::optional<Path> config;
  std::optional<tools::Setting> search;  // the configuration's settings of it
  Words build_words;                     // without that: the files and flags for `sluice build`
  Words arguments;

  bool wants(Objective objective) const { return std::ranges::find(objectives, objective) != objectives.end(); }
};

Options parse_options(const Words& words);

extern const char* const help_text;

}  // namespace sluice::tune
