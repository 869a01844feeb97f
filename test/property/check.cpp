#include "check.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include "generate.hpp"
#include "print.hpp"

namespace property {
namespace {

using std::to_string;

#ifdef __SANITIZE_THREAD__
constexpr unsigned patience_in_seconds = 300;  // a graph of thousands of nodes is some 25 times slower there
#else
constexpr unsigned patience_in_seconds = 120;
#endif
constexpr int most_failures = 5;
constexpr std::array match_names{"anything", "subset", "prefix", "multiset", "sequence"};

/// The seed and graph that are running, ready for a signal handler.
std::atomic<const std::string*> running;

void write_error(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void report_signal(int signal) {
  write_error(signal == SIGALRM ? "FAILED: the statement does not end\n" : "FAILED: crash\n");
  if (const std::string* const text = running.load(); text != nullptr) write_error(*text);
  std::_Exit(EXIT_FAILURE);
}

/// Leaves alone the signals that a sanitizer handles, as it says more, and then aborts.
void watch_signals() {
  for (const int signal : {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    struct sigaction before = {};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler == SIG_DFL) static_cast<void>(std::signal(signal, report_signal));
  }
}

bool matches(std::vector<Value> actual, std::vector<Value> expected, Match match) {
  if (match == Match::multiset || match == Match::subset) {
    std::ranges::sort(actual);
    std::ranges::sort(expected);
  }
  switch (match) {
    case Match::anything: return true;
    case Match::subset: return std::ranges::includes(expected, actual);
    case Match::prefix: return std::ranges::mismatch(actual, expected).in1 == actual.end();
    default: return actual == expected;
  }
}

std::string describe(const Fault& fault) {
  return "the fault of filter " + to_string(fault.thrower) + " at " + to_string(fault.element);
}

std::string compare_ending(const std::optional<Fault>& thrown, const Stream& ending) {
  const bool is_allowed =
      thrown ? ending.faults.contains(*thrown) || ending.faults.contains({thrown->thrower, 0}) : ending.may_succeed;
  if (is_allowed) return "";
  std::string text = "threw " + (thrown ? describe(*thrown) : "nothing") + "; allowed:";
  if (ending.may_succeed) text += " nothing;";
  for (const Fault& fault : ending.faults) text += " " + describe(fault) + ";";
  return text + "\n";
}

std::string compare_record(Value id, const std::vector<Value>& actual, const Stream& expected) {
  if (matches(actual, expected.values, expected.match)) return "";
  const auto agreed = std::ranges::mismatch(actual, expected.values).in1 - actual.begin();
  return "filter " + to_string(id) + " recorded " + to_string(actual.size()) + " values, which are not a " +
         match_names.at(static_cast<std::size_t>(expected.match)) + " of the model's " +
         to_string(expected.values.size()) + "; the first " + to_string(agreed) + " agree\n";
}

/// Returns a line for each difference from the model.
std::string check_case(Seed seed, const Case& test, Runner run) {
  const long alive_before = Item::alive();
  const long misuses_before = Item::misuses();
  Log log;
  std::optional<Fault> thrown;
  try {
    run(seed, test.statement, log);
  } catch (const Thrown& fault) {
    thrown = to_fault(fault);
  } catch (const std::exception& error) {
    return std::string("threw: ") + error.what() + "\n";
  }
  std::string problems = compare_ending(thrown, test.expectation.ending);
  if (const long left = Item::alive() - alive_before; left != 0) {
    problems += "constructions less destructions: " + to_string(left) + "\n";
  }
  if (Item::misuses() != misuses_before) problems += "an element was used after its move or destruction\n";
  for (const auto& [id, expected] : test.expectation.records)
    problems += compare_record(id, log.recorded(id), expected);
  return problems;
}

}  // namespace

int check_seeds(Seed first, Seed count, Runner run) {
  watch_signals();
  std::array<long, match_names.size()> graphs_by_match{};
  int failures = 0;
  for (Seed seed = first; seed < first + count && failures < most_failures; ++seed) {
    const Case test = generate(seed);
    const std::string text = "seed " + to_string(seed) + ":\n" + print_statement(seed, test.statement);
    running = &text;
    alarm(patience_in_seconds);
    const std::string problems = check_case(seed, test, run);
    alarm(0);
    running = nullptr;
    ++graphs_by_match.at(static_cast<std::size_t>(test.expectation.match()));
    if (problems.empty()) continue;
    ++failures;
    std::cerr << "FAILED: " << problems << text;
  }
  std::cout << failures << " failed; graphs by their loosest comparison:";
  for (std::size_t index = match_names.size(); index-- > 0;) {
    std::cout << ' ' << match_names.at(index) << ' ' << graphs_by_match.at(index);
  }
  std::cout << '\n';
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace property
