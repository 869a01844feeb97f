// What the scheduler needs to know about `synchronized`.
#pragma once

namespace sluice::detail {

/// How many `synchronized` blocks this thread is in. While there is one it runs no other filter, which
/// would enter the re-entrant lock as if it were the holder.
inline thread_local int synchronized_depth = 0;

}  // namespace sluice::detail
