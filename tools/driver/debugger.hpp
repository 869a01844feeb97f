// `sluice debug`.
#pragma once

#include "tools/support/process.hpp"

namespace sluice::tools {

/// Becomes GDB with Sluice's extension. Returns an exit status only if it was asked for help.
int start_debugger(const Words& arguments);

}  // namespace sluice::tools
