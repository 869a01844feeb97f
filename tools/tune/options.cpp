#include "tools/tune/options.hpp"

#include <llvm/ADT/StringExtras.h>

#include "tools/support/cursor.hpp"

namespace sluice::tune {

const char* const help_text = R"(Searches compiler flags and Sluice's parameters for the best build of a program.

usage: sluice tune FILES... [flags] [OPTIONS] [-- ARGS...]   FILES and flags as for 'sluice build', or C
       sluice tune --config FILE.yaml [OPTIONS]              any C or C++ project

options:
  --objectives=LIST   any of time, size, memory and energy; the first picks the winner; by default time
  --budget=TIME       such as 90s, 20m or 8h; by default 90s
  --out DIR           for best.flags, best.config, front.json and report.html; by default tuned
  --seed=N            of a new search
  --ignore-file=GLOB  do not compare these files that the program writes, such as '*.log'
  --ignore-output     compare neither what the program prints nor what it writes

The same command resumes an interrupted search, and a larger budget continues a finished one.
)";

namespace {

void add_objectives(const std::vector<Objective>& more, std::vector<Objective>& objectives) {
  for (const Objective each : more) {
    if (!llvm::is_contained(objectives, each)) objectives.push_back(each);
  }
}

std::vector<Objective> parse_objectives(const std::string& list) {
  std::vector<Objective> objectives;
  for (const llvm::StringRef word : llvm::split(list, ',')) {
    const auto* const found = llvm::find_if(all_objectives, [&](Objective each) { return word == name_of(each); });
    if (found == all_objectives.end()) fail("'--objectives' takes time, size, memory and energy, not '{}'", word.str());
    add_objectives({*found}, objectives);
  }
  return objectives;
}

/// What the configuration says, where the command line may override it.
void read_config(const Path& config, Options& options) {
  const tools::Setting settings = tools::read_settings(config);
  if (const tools::Setting* const patterns = settings.find("ignored_files")) {
    for (const tools::Setting& each : patterns->list()) options.ignored_files.push_back(each.text());
  }
  const tools::Setting* const search = settings.find("search");
  if (search == nullptr) return;
  search->allow_only({"objectives", "budget", "seed", "islands", "population", "migration_period", "mutation"});
  options.search = *search;
  search->read("seed", options.seed, 0, UINT32_MAX);
  if (const tools::Setting* const budget = search->find("budget"))
    options.budget = budget->parse([](const std::string& text) { return tools::parse_seconds("budget", text); });
  if (const tools::Setting* const objectives = search->find("objectives")) {
    options.objectives.clear();
    for (const tools::Setting& each : objectives->list())
      add_objectives(each.parse(parse_objectives), options.objectives);
    if (options.objectives.empty()) objectives->refuse("is empty");
  }
}

}  // namespace

const char* name_of(Objective objective) {
  return std::array{"time", "size", "memory", "energy"}[static_cast<std::size_t>(objective)];
}

Options parse_options(const Words& words) {
  Options options;
  for (tools::Cursor cursor(words); !cursor.at_end() && cursor.peek() != "--";) {
    const std::optional<std::string> config = cursor.take_value("--config");
    config ? read_config(*config, options) : cursor.skip(1);
  }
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
    } else if (const auto pattern = cursor.take_value("--ignore-file")) {
      options.ignored_files.push_back(*pattern);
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
