#include "tools/profile/options.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "tools/profile/expression.hpp"
#include "tools/support/cursor.hpp"

namespace sluice::profile {

const char* const help_text = R"(Tells how often each basic block runs on average, to a stated accuracy.

usage: sluice profile FILES... --function F --input NAME=SPEC... [OPTIONS]   one function, or a filter's action
       sluice profile FILES... [OPTIONS] -- ARGS...                          whole runs of the program
       sluice profile FILES... --static [--function F]                       estimates, with no run

FILES and their flags are as for 'sluice build', or C. F may be Class::member, sort<int>, or F:LINE for one overload.
NAME is a parameter, a global, the variable of a work block, or this. SPEC is one of:
  uniform(LOW, HIGH)   normal(MEAN, DEVIATION)   choice(SPEC, ...)   array(LENGTH, SPEC)
  a function of yours that takes a std::mt19937_64& or nothing, or any expression

options:
  --epsilon E         how far a mean may be off, in runs of its block or as in 10%; by default 0.3
  --floor E           with a percentage, the runs by which a rare block may be off; by default 0.01
  --confidence P      by default 0.95
  --seed N            by default 1
  --budget TIME       stop sampling after this long, such as 90s or 5m; by default 30s
  --max-samples N     or after so many; by default 1000000
  --timeout TIME      when a sample counts as endless; by default 2s for a function, and the budget for a program
  --count-all         give every block a counter, and derive none
  --always-derive     keep the few counters though a thread or a signal handler could put a count off by one
  --json              write JSON, which --profile-use=FILE reads, in place of the annotated source
  -o FILE             where to write

exit status: 0, 1 for errors in the program or a sample that failed, 2 for a wrong command line.
)";

namespace {

using llvm::StringRef;
using tools::fail;

bool is_name_character(char character) {
  return llvm::isAlnum(character) || character == '_' || character == ':' || !llvm::isASCII(character);
}

void add_input(const std::string& text, Options& options) {
  const auto [left, right] = StringRef(text).split('=');
  const Input input{left.trim().str(), right.trim().str()};
  if (input.name.empty() || input.spec.empty() || !llvm::all_of(input.name, is_name_character))
    fail("'--input' takes NAME=SPEC, as in 'x=uniform(0,1023)', not '{}'", text);
  if (!is_self_contained(input.spec)) fail("the input '{}' is not one expression; are its brackets closed?", text);
  if (llvm::any_of(options.inputs, [&](const Input& each) { return each.name == input.name; }))
    fail("the input '{}' is given twice", input.name);
  options.inputs.push_back(input);
}

void set_function(const std::string& text, Options& options) {
  if (!options.function.empty()) fail("'--function' is given twice");
  const auto [name, line] = StringRef(text).rsplit(':');
  options.function = line.getAsInteger(10, options.line) ? text : name.str();
  if (options.function.empty() || !is_self_contained(options.function))
    fail("'{}' is not the name of a function", text);
}

bool take_count(tools::Cursor& cursor, const char* flag, std::uint64_t least, std::uint64_t& count) {
  const std::optional<std::string> text = cursor.take_value(flag);
  if (text && (StringRef(*text).getAsInteger(10, count) || count < least))
    fail("'{}' takes a whole number from {}, not '{}'", flag, least, *text);
  return text.has_value();
}

bool take_accuracy(tools::Cursor& cursor, Options& options, std::optional<double>& floor) {
  const auto is_between = [](const std::string& text, double& number, double bound) {
    return !StringRef(text).getAsDouble(number) && number > 0 && number < bound;
  };
  if (const auto epsilon = cursor.take_value("--epsilon")) {
    constexpr double usual_floor = 0.01;
    const bool is_relative = epsilon->ends_with('%');
    double number = 0;
    if (!is_between(epsilon->substr(0, epsilon->size() - (is_relative ? 1 : 0)), number, HUGE_VAL))
      fail("'--epsilon' takes a number above 0, or a percentage, not '{}'", *epsilon);
    options.accuracy = is_relative ? Accuracy{usual_floor, number / 100} : Accuracy{number, 0};
  } else if (const auto text = cursor.take_value("--floor")) {
    if (!is_between(*text, floor.emplace(), HUGE_VAL)) fail("'--floor' takes a number above 0, not '{}'", *text);
  } else if (const auto confidence = cursor.take_value("--confidence")) {
    if (!is_between(*confidence, options.confidence, 1))
      fail("'--confidence' takes a number between 0 and 1, such as 0.95, not '{}'", *confidence);
  } else if (const auto budget = cursor.take_seconds("--budget")) {
    options.budget = *budget;
  } else if (const auto timeout = cursor.take_seconds("--timeout")) {
    options.timeout = timeout;
  } else {
    return take_count(cursor, "--seed", 0, options.seed) ||
           take_count(cursor, "--max-samples", 2, options.most_samples);
  }
  return true;
}

bool take_switch(tools::Cursor& cursor, Options& options) {
  for (const auto& [flag, value] : {std::pair{"--static", &options.is_static},
                                    {"--json", &options.wants_json},
                                    {"--count-all", &options.counts_all},
                                    {"--always-derive", &options.always_derives},
                                    {"--help", &options.wants_help},
                                    {"-h", &options.wants_help}}) {
    if (cursor.take_if(flag)) return *value = true;
  }
  return false;
}

}  // namespace

Options parse_options(const Words& words) {
  Options options;
  Words build_words{"profile"};
  std::optional<double> floor;
  tools::Cursor cursor(words);
  while (!cursor.at_end() && cursor.peek() != "--") {
    if (const auto function = cursor.take_value("--function")) {
      set_function(*function, options);
    } else if (const auto input = cursor.take_value("--input")) {
      add_input(*input, options);
    } else if (!take_accuracy(cursor, options, floor) && !take_switch(cursor, options)) {
      build_words.push_back(cursor.take());
    }
  }
  if (options.wants_help) return options;
  if (floor && options.accuracy.share == 0) fail("'--floor' goes with a percentage, as in '--epsilon 10%'");
  options.accuracy.runs = floor.value_or(options.accuracy.runs);
  options.runs_program = !cursor.at_end() || options.function.empty();
  while (!cursor.at_end()) build_words.push_back(cursor.take());
  options.build = tools::parse_command_line(build_words, /*takes_c=*/true);
  options.output = std::exchange(options.build.output, std::nullopt);
  const auto is_scoped = [](const Input& each) { return StringRef(each.name).contains("::"); };
  if (StringRef(options.function).contains("::") || llvm::any_of(options.inputs, is_scoped))
    options.build.compile_flags.emplace_back("-fno-access-control");  // for a private member
  if (options.build.sources.empty()) fail("'sluice profile' needs a source file; see 'sluice profile --help'");
  if (!options.inputs.empty() && options.runs_program)
    fail("'--input' goes with '--function', and without the arguments of a whole run");
  return options;
}

}  // namespace sluice::profile
