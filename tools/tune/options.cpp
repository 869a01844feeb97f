#include "tools/tune/options.hpp"

#include <llvm/ADT/StringExtras.h>

#include "tools/support/cursor.hpp"

namespace sluice::tune {

const char* const help_text = R"(Searches compiler flags and Sluice's parameters for the best build of a program.

usage: sluice tune FILES... [flags] [OPTIONS] [-- ARGS...]   FILES and flags as for 'sluice build'
       sluice tune --config FILE.yaml [OPTIONS]              any C or C++ project

options:
  --objectives=LIST   any of time, size and memory; the first picks the winner; by default time
  --budget=TIME       such as 90s, 20m or 8h; by default 90s
  --out DIR           for best.flags, best.config, front.json and report.html; by default tuned
  --seed=N            of a new search
  --ignore-output     do not compare what the program prints

The same command resumes an interrupted search, and a larger budget continues a finished one.
)";

namespace {

std::vector<Objective> parse_objectives(const std::string& list) {
  std::vector<Objective> objectives;
  for (const llvm::StringRef word : llvm::split(list, ',')) {
    const auto* const found = llvm::find_if(all_objectives, [&](Objective each) { return word == name_of(each); });
    if (found == all_objectives.end()) fail("'--objectives' takes time, size and memory, not '{}'", word.str());
    if (!llvm::is_contained(objectives, *found)) objectives.push_back(*found);
  }
  return objectives;
}

}  // namespace

const char* name_of(Objective objective) {
  return std::array{"time", "size", "memory"}[static_cast<std::size_t>(objective)];
}

Options parse_options(const Words& words) {
  Options options;
  tools::Cursor cursor(words);
  while (!cursor.at_end() && !cursor.take_if("--")) {
    if (const auto objectives = cursor.take_value("--objectives")) {
      options.objectives = parse_objectives(*objectives);
    } else if (const auto budget = cursor.take_seconds("--budget")) {
      options.budget = *budget;
    } else if (const auto out = cursor.take_value("--out")) {
      options.out = *out;
    } else if (const auto config = cursor.take_value("--config")) {
      options.config = *config;
    } else if (const auto seed = cursor.take_value("--seed")) {
      if (llvm::StringRef(*seed).getAsInteger(10, options.seed)) fail("'--seed' takes a number, not '{}'", *seed);
    } else if (cursor.take_if("--ignore-output")) {
      options.compares_output = false;
    } else if (cursor.take_if("--help") || cursor.take_if("-h")) {
      options.wants_help = true;
      return options;
    } else {
      options.build_words.push_back(cursor.take());
    }
  }
  while (!cursor.at_end()) options.arguments.push_back(cursor.take());
  if (options.config && !options.build_words.empty())
    fail("with '--config', the file says how to build, so '{}' has no place", options.build_words[0]);
  if (!options.config && options.build_words.empty())
    fail("'sluice tune' needs a source file or '--config'; see 'sluice tune --help'");
  options.out = (std::filesystem::absolute(options.out) / "").lexically_normal().parent_path();
  return options;
}

}  // namespace sluice::tune
