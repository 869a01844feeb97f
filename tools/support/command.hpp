// What the executables of Sluice share: how a command's failure becomes a message and an exit status.
#pragma once

#include <llvm/Support/raw_ostream.h>

#include "tools/support/process.hpp"
#include "tools/support/reporter.hpp"

namespace sluice::tools {

/// `command` returns the exit status, or throws Failure.
int run_command(const Words& words, int (*command)(const Words&, Reporter&));

/// The status by which shells tell of a signal.
inline int status_after(int signal) { return 128 + signal; }

}  // namespace sluice::tools
