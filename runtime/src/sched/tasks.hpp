// Fork and join for `void => void` branches, which need no channels and no graph.
#pragma once

#include <sluice/detail/abi.hpp>

#include <span>

namespace sluice::detail {

/// `stages` has their places in the list of `site`. If it is null, those count from 0.
void run_tasks(std::span<const Task> tasks, Site* site, const int* stages);

}  // namespace sluice::detail
