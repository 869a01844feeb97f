// Fork and join for `void => void` branches, which need no channels and no graph.
#pragma once

#include <memory>

#include "pool.hpp"

namespace sluice::detail {

/// The place where threads offer their waiting tasks to idle workers.
std::shared_ptr<Job> make_task_board(Pool& pool);

}  // namespace sluice::detail
