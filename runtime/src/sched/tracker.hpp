// Takes the rest of a batch from a thread that is in the program's code, and may be blocked there.
//
// Before each action, the owner stores how far it is and then loads `must_stop`. The thief stores `must_stop` and then
// loads the progress. Both would need a fence in between, but the thief's fence_all_threads() stands for both. So the
// owner pays a store and a load for each element, and begins no action behind the one that the thief sees.
#pragma once

#include <sluice/detail/abi.hpp>

#include <atomic>
#include <optional>

#include "../support/threads.hpp"

namespace sluice::detail {

inline Position progress_of(Tracker& tracker) noexcept { return std::atomic_ref(tracker.progress).load(); }

inline void ask_to_stop(Tracker& tracker) noexcept {
  std::atomic_ref(tracker.must_stop).store(true, std::memory_order_relaxed);
}

/// Returns the last action that the owner may have begun, or nothing if the system cannot tell.
inline std::optional<Position> stop_and_find(Tracker& tracker) noexcept {
  ask_to_stop(tracker);
  return fence_all_threads() ? std::optional(progress_of(tracker)) : std::nullopt;
}

}  // namespace sluice::detail
