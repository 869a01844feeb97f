#include "settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "platform.hpp"
#include "threads.hpp"

namespace sluice::detail {
namespace {

constexpr std::array strategy_names{"auto", "off", "nelder-mead", "hill-climb", "anneal", "chaos"};

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || rest != text.data() + text.size()) return std::nullopt;
  return value;
}

void report_bad_value(const std::string& variable, const char* value, const char* expected) {
  complain("ignoring " + variable + '=' + value + ": expected " + expected);
}

}  // namespace

const char* name_of(Strategy strategy) noexcept { return strategy_names[static_cast<std::size_t>(strategy)]; }

Settings Settings::parse(const char* threads, const char* tune) {
  Settings result;
  if (threads != nullptr && *threads != '\0') {
    const std::uint64_t count = parse_number(threads).value_or(0);
    result.threads_are_fixed = count >= 1 && count <= most_threads;
    result.threads = static_cast<int>(count);
    if (!result.threads_are_fixed) report_bad_value("SLUICE_THREADS", threads, "a number from 1 to 4096");
  }
  result.cores = available_cores();
  if (!result.threads_are_fixed) result.threads = result.cores;

  constexpr std::string_view seeded_chaos = "chaos:";
  const std::string_view mode = tune != nullptr ? tune : "";
  const auto seed = mode.starts_with(seeded_chaos) ? parse_number(mode.substr(seeded_chaos.size())) : std::nullopt;
  result.chaos_seed = seed.value_or(now().time_since_epoch().count());
  if (const auto* const name = std::ranges::find(strategy_names, seed ? "chaos" : mode); name != strategy_names.end()) {
    result.strategy = static_cast<Strategy>(name - strategy_names.begin());
  } else if (!mode.empty()) {
    report_bad_value("SLUICE_TUNE", tune, "auto, off, nelder-mead, hill-climb, anneal, chaos or chaos:SEED");
  }
  return result;
}

const Settings& settings() {
  static const Settings parsed =
      Settings::parse(environment("SLUICE_THREADS").c_str(), environment("SLUICE_TUNE").c_str());
  return parsed;
}

std::string environment(const char* variable) {
  const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): before the runtime has threads
  return value != nullptr ? value : "";
}

void complain(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  (void)std::fprintf(stderr, "sluice: %s\n", text.c_str());
}

}  // namespace sluice::detail
