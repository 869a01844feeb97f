// `sluice debug`.
#pragma once

#include "tools/driver/process.hpp"

namespace sluice::driver {

/// Becomes GDB with Sluice's extension. Returns an exit status only if it was asked for help.
int start_debugger(const Words& arguments);

}  // namespace sluice::driver
