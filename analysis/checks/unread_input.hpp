// Liveness of a source's input. `lines`, a channel's `source` and `each` over a single-pass range take elements that
// cannot be put back. For each call of one, this searches for another read of the same stream, channel or range: in the
// code that follows its statement, until the input is made anew or rewound, and in the tasks and threads beside it. An
// input that escapes, to unseen code or to a second handle, counts as read. The runtime then keeps the source from
// reading ahead even into replicas and branches.
#pragma once

#include <vector>

#include "analysis/sharing/facts.hpp"

namespace sluice::analysis {

struct UnreadInput {
  StageId source;
  NodeId next_read = none;  // none if there is none, or if no filter can leave
  StageId slowed = none;    // the first replicas or branches that lie between the source and a filter that can leave
  bool escapes = false;     // `next_read` is where the analysis loses sight of the input
};

/// One for each call of such a source, and of a filter that only passes such a source on.
std::vector<UnreadInput> find_unread_inputs(ProgramFacts& facts);

}  // namespace sluice::analysis
