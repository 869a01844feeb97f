// What a rank other than 0 does in place of `main`.
#pragma once

#include "transport.hpp"

namespace sluice::detail {

/// Hosts instances until rank 0 says `quit`. Some still run then if it has exited in mid-statement.
void serve_instances(Transport& transport, int threads);

}  // namespace sluice::detail
