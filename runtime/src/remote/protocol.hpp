// What rank 0 and the other ranks say to each other. A *link* joins a proxy on rank 0 to the host of its instance. The
// proxy gives one command at a time, and the host answers each with `done`:
//
//     proxy:  open ------------> batch --------------> ... finish or skip ----> close
//     host:        (prologue) done     (actions) done              (epilogue) done
//
// While a command runs, the host may send `pushes` ahead, for each of which the proxy gives a `credit` back, and the
// proxy may `interrupt`. MPI keeps the order of the messages between two ranks.
#pragma once

#include <cfenv>
#include <cstdint>

#include "../support/threads.hpp"

namespace sluice::detail {

/// How many `pushes` may be on their way.
inline constexpr int credits_of_a_link = 3;

struct Header {
  enum class Kind : std::uint8_t {
    open,    // the body is an Opening, the locale, the working folder, and perhaps the call's arguments
    batch,   // the body is the elements
    finish,  // run the epilogue
    skip,    // destroy the locals without it
    interrupt,
    credit,
    close,   // the link's number is free again
    forget,  // no more instances of the call will come, so its arguments may go
    quit,
    pushes,  // the body is the elements, each behind the number of its action in the batch
    done,    // likewise, and then the exception, if any
  };

  Kind kind = Kind::quit;
  bool has_failure = false;  // of `done`, and of an `interrupt` that is due to one
  // Of `done`, as in a Batch.
  bool is_interrupted = false;
  bool has_returned = false;
  bool is_over = false;  // the body has ended
  int raised_flags = 0;  // of floating-point exceptions

  std::uint32_t link = 0;
  std::uint32_t actions = 0;  // that have ended, in this batch
  std::uint64_t elements = 0;
  std::uint64_t call = 0;

  // Of a command.
  std::size_t share = 0;   // of the statement's budget: the bytes that the link may have on their way in each direction
  Nanoseconds patience{};  // how long a push may wait for others to go with it

  // Of `done`, by the host's clock.
  long thread = 0;
  Time begin{};
  Nanoseconds busy{};
};

struct Opening {
  unsigned filter = 0;  // as in its Recipe
  unsigned traits = 0;
  int replica_index = 0;
  int replica_count = 1;
  bool has_arguments = false;
  std::fenv_t floating_point{};
};

}  // namespace sluice::detail
