// The sizes of work that the tuner and the scheduler both go by.
#pragma once

#include <cstddef>

#include "../support/threads.hpp"

namespace sluice::detail {

/// How much work a batch should be: enough to hide the scheduler's cost, little enough to share out evenly.
inline constexpr Nanoseconds batch_time = std::chrono::microseconds(100);

/// The same in a statement that has run for long, where an uneven end no longer matters.
inline constexpr Nanoseconds steady_batch_time = 8 * batch_time;

/// An action below this costs less than passing its element to another core.
inline constexpr Nanoseconds fused_action_time{5};

inline constexpr std::size_t largest_batch = 8192;

}  // namespace sluice::detail
