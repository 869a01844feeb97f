#include "settings.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "platform.hpp"

namespace sluice::detail {
namespace {

constexpr std::uint64_t most_threads = 4096;

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || rest != text.data() + text.size()) return std::nullopt;
  return value;
}

void report_bad_value(const char* variable, std::string value, const char* expected) {
  std::ranges::replace_if(value, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  (void)std::fprintf(stderr, "sluice: ignoring %s=%s: expected %s\n", variable, value.c_str(), expected);
}

}  // namespace

Settings Settings::parse(const char* threads, const char* tune) {
  Settings result;
  if (threads != nullptr && *threads != '\0') {
    const std::uint64_t count = parse_number(threads).value_or(0);
    result.threads_are_fixed = count >= 1 && count <= most_threads;
    result.threads = static_cast<int>(count);
    if (!result.threads_are_fixed) report_bad_value("SLUICE_THREADS", threads, "a number from 1 to 4096");
  }
  if (!result.threads_are_fixed) result.threads = available_cores();

  constexpr std::string_view seeded_chaos = "chaos:";
  const std::string_view mode = tune != nullptr ? tune : "";
  if (mode == "chaos") {
    result.chaos_seed = now().time_since_epoch().count();
  } else if (mode.starts_with(seeded_chaos)) {
    result.chaos_seed = parse_number(mode.substr(seeded_chaos.size()));
  }
  if (!result.chaos_seed && !mode.empty() && mode != "auto" && mode != "off") {
    report_bad_value("SLUICE_TUNE", std::string(mode), "auto, off, chaos or chaos:SEED");
  }
  return result;
}

const Settings& settings() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): read once, before the runtime starts any thread
  static const Settings parsed = Settings::parse(std::getenv("SLUICE_THREADS"), std::getenv("SLUICE_TUNE"));
  return parsed;
}

std::uint64_t Dice::roll(std::uint64_t sides) noexcept {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return (bits ^ (bits >> 31U)) % sides;
}

std::uint64_t Dice::size(std::uint64_t most) noexcept {
  const std::uint64_t magnitude = std::uint64_t{2} << roll(std::bit_width(most));
  return 1 + roll(std::min(most, magnitude));
}

}  // namespace sluice::detail
