#include "tools/attach/options.hpp"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include "tools/search/settings.hpp"
#include "tools/support/cursor.hpp"
#include "tools/support/settings_file.hpp"

namespace sluice::attach {

const char* const help_text = R"(Tunes integer variables of a running C or C++ program that was built with -g.

usage: sluice attach --at WHERE --var NAME=MIN:MAX[:STEP]... [OPTIONS] (-- PROGRAM ARGS... | --pid N)
       sluice attach --config FILE.yaml [OPTIONS] [-- PROGRAM ARGS... | --pid N]

WHERE is a function, FILE:LINE, a label or FUNCTION:LABEL that the program passes again and again. The search
minimises the time from one pass to the next.

options:
  --threads=together|separate   one setting for all threads, which is the default, or a search for each
  --search=NAME                 survey, which is the default, nelder-mead, hill-climb, anneal, spea2 or random
  --passes=N                    how many make one measurement; by default 3
  --rounds=N                    the most measurements that a search may make

An interrupt leaves the program running, with the best values so far.
)";

namespace {

using llvm::StringRef;
using tools::Setting;

/// So that the difference of two cannot overflow.
constexpr std::int64_t largest_bound = (std::int64_t{1} << 62) - 1;

Range parse_range(const std::string& text) {
  const auto [name, bounds] = StringRef(text).split('=');
  llvm::SmallVector<StringRef> parts;
  bounds.split(parts, ':');
  Range range{name.str()};
  if (name.empty() || parts.size() < 2 || parts.size() > 3 || parts[0].getAsInteger(10, range.least) ||
      parts[1].getAsInteger(10, range.most) || (parts.size() == 3 && parts[2].getAsInteger(10, range.step)))
    fail("a variable is given as NAME=MIN:MAX[:STEP] in whole numbers, not as '{}'", text);
  if (range.least > range.most) fail("in '{}', the least value is greater than the most", text);
  if (range.step < 1) fail("in '{}', the step must be at least 1", text);
  if (range.least < -largest_bound || range.most > largest_bound) fail("in '{}', a bound is beyond 2^62", text);
  if ((range.most - range.least) / range.step >= INT32_MAX) fail("'{}' has too many values; give a larger step", text);
  return range;
}

void set(Place& place, StringRef key, const std::string& value) {
  constexpr std::size_t most = 1'000'000;
  std::size_t& count = key == "passes" ? place.passes : place.rounds;
  if (key == "threads") {
    if (value != "together" && value != "separate") fail("'threads' takes together or separate, not '{}'", value);
    place.is_separate = value == "separate";
  } else if (key == "search") {
    place.strategy.name = search::strategy_named(value);
  } else if (StringRef(value).getAsInteger(10, count) || count < 1 || count > most) {
    fail("'{}' takes a number from 1 to {}, not '{}'", key.str(), most, value);
  }
}

constexpr std::array manners{"threads", "search", "passes", "rounds"};

void read_manners(const Setting& settings, Place& place) {
  for (const Setting& each : settings.items) {
    if (each.key == "search") {
      place.strategy = search::read_strategy(each);
    } else if (llvm::is_contained(manners, each.key)) {
      each.parse([&](const std::string& text) { set(place, each.key, text); });
    }
  }
}

pid_t parse_process(const std::string& text) {
  pid_t process = 0;
  if (StringRef(text).getAsInteger(10, process) || process < 1)
    fail("'pid' takes the number of a process, not '{}'", text);
  return process;
}

void read_config(const std::string& path, Options& options) {
  const Setting settings = tools::read_settings(path);
  settings.allow_only({"places", "program", "pid", "threads", "search", "passes", "rounds"});
  for (const Setting& entry : settings.require("places").list()) {
    entry.allow_only({"at", "vars", "threads", "search", "passes", "rounds"});
    Place& place = options.places.emplace_back(Place{entry.require("at").text()});
    read_manners(settings, place);
    read_manners(entry, place);
    for (const Setting& variable : entry.require("vars").list()) place.variables.push_back(variable.parse(parse_range));
  }
  if (options.process != 0 || !options.program.empty()) return;
  if (const Setting* const program = settings.find("program")) options.program = program->command();
  if (const Setting* const process = settings.find("pid")) options.process = process->parse(parse_process);
}

void validate(const Options& options) {
  if (options.places.empty()) fail("'sluice attach' needs '--at' or '--config'; see 'sluice attach --help'");
  if ((options.process != 0) == !options.program.empty())
    fail("'sluice attach' needs either a program after '--' or '--pid'");
  for (const Place& place : options.places) {
    if (place.variables.empty()) fail("there is nothing to tune at '{}'; give '--var'", place.where);
    for (const Range& range : place.variables) {
      if (std::ranges::count(place.variables, range.name, &Range::name) > 1) fail("'{}' is given twice", range.name);
    }
  }
}

}  // namespace

int Range::nearest(std::int64_t value) const {
  return std::min(count() - 1, static_cast<int>((std::clamp(value, least, most) - least) / step));
}

Options parse_options(const Words& words) {
  Options options;
  std::optional<std::string> config;
  std::vector<Range> early;  // before any '--at'
  std::vector<std::pair<const char*, std::string>> chosen;
  tools::Cursor cursor(words);
  const auto take_manner = [&](const char* key) {
    const std::optional<std::string> value = cursor.take_value(std::string("--") + key);
    return value && (chosen.emplace_back(key, *value), true);
  };
  while (!cursor.at_end() && !cursor.take_if("--")) {
    if (const auto where = cursor.take_value("--at")) {
      options.places.push_back({*where, std::exchange(early, {})});
    } else if (const auto variable = cursor.take_value("--var")) {
      (options.places.empty() ? early : options.places.back().variables).push_back(parse_range(*variable));
    } else if (const auto process = cursor.take_value("--pid")) {
      options.process = parse_process(*process);
    } else if (const auto path = cursor.take_value("--config")) {
      config = path;
    } else if (cursor.take_if("--help") || cursor.take_if("-h")) {
      options.wants_help = true;
      return options;
    } else if (llvm::none_of(manners, take_manner)) {
      fail("unknown flag '{}'; a program goes after '--'; see 'sluice attach --help'", cursor.take());
    }
  }
  while (!cursor.at_end()) options.program.push_back(cursor.take());
  if (!early.empty()) fail("'--var' needs '--at'");
  if (config) read_config(*config, options);
  for (Place& place : options.places) {
    for (const auto& [key, value] : chosen) set(place, key, value);
  }
  validate(options);
  return options;
}

}  // namespace sluice::attach
