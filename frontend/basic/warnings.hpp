// Sluice's own warnings. This one table drives the flags, SARIF's rules and the test of docs/warnings.md.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "frontend/basic/diagnostics.hpp"

namespace sluice::frontend {

enum class Warning : std::uint8_t {
  race,
  state,
  one_instance,
  join_rates,
  lock_order,
  push_under_lock,
  thread_affinity,
  return_in_work,
  hidden_push,
  lost_write,
  stays_local,
  incomplete
};

struct WarningInfo {
  std::string_view name;  // behind `-W`
  std::string_view summary;
};

/// In the order of `Warning`, which docs/warnings.md follows too.
inline constexpr auto all_warnings = std::to_array<WarningInfo>({
    {"sluice-race", "Two filters may touch the same memory at the same time, and one writes it."},
    {"sluice-state", "A replicated filter carries state from one action to the next."},
    {"sluice-one-instance", "A '+' makes one instance, since the order of several could not be restored."},
    {"sluice-join-rates", "A round-robin join stores a surplus, since its branches push at different rates."},
    {"sluice-lock-order", "Concurrent filters take two locks in opposite orders."},
    {"sluice-push-under-lock", "A push or a statement holds a lock that a filter it waits for takes."},
    {"sluice-thread-affinity", "A filter depends on the thread that runs it."},
    {"sluice-return-in-work", "A work block always returns a value, and so ends its stream after one element."},
    {"sluice-hidden-push", "'push(x)' pushes, although a local named 'push' could be called."},
    {"sluice-lost-write", "A stage only writes to its copy of an element of 'each'."},
    {"sluice-stays-local", "No part of a remote filter can run on another rank."},
    {"sluice-incomplete", "The analyses stopped before they were done."},
});
static_assert(all_warnings.size() == static_cast<std::size_t>(Warning::incomplete) + 1);

template <class... Arguments>
Diagnostic make_warning(Warning warning, Place place, fmt::format_string<Arguments...> format,
                        Arguments&&... arguments) {
  return {Severity::warning,
          std::move(place),
          fmt::format(format, std::forward<Arguments>(arguments)...),
          fmt::format("-W{}", all_warnings[static_cast<std::size_t>(warning)].name),
          {},
          {}};
}

/// What the `-W` flags have asked for. As with GCC and Clang, a later flag wins, and a named one over `-Werror`.
class WarningLevels {
 public:
  enum class Outcome : std::uint8_t { not_ours, taken, unknown };

  /// `-w`, `-Werror` and `-Wno-error` count here, but are the C++ compiler's too.
  Outcome apply(std::string_view flag);

  bool is_enabled(Warning warning) const;
  /// Drops the warnings that are off, and turns others into errors where that was asked for.
  void enforce(Diagnostics& diagnostics) const;

 private:
  struct Level {
    bool is_on = true;
    std::optional<bool> is_error;
  };

  std::array<Level, all_warnings.size()> levels_;
  bool all_are_errors_ = false;
  bool is_silent_ = false;
};

}  // namespace sluice::frontend
