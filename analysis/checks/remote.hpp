// Finds the variables that would make a `[[sluice::remote]]` filter behave differently on another rank, which has only
// run the static initialisers. From the points-to sets, it takes all that the filter can reach by the names of globals,
// and looks for a write to that. A write through an argument is lost in the same way. It errs towards a refusal.
#pragma once

#include "analysis/sharing/facts.hpp"

namespace sluice::analysis {

struct Divergence {
  /// Of several for one variable, the first says most.
  enum class Kind : std::uint8_t {
    written,      // by the filter
    set_by_call,  // a static whose initialiser depends on the call that comes first
    changed,      // elsewhere, by `write`
    unseen,       // it is defined in code that is not analysed
    in_argument,  // the filter writes to it
  };

  Kind kind = Kind::written;
  InstanceId remote = none;
  NodeId access = none;  // in the filter, or in a statement of its body
  LocationId variable = none;
  NodeId write = none;
};

/// One for each remote filter and variable. Unless the program `is_linked`, a definition may yet come.
std::vector<Divergence> find_divergences(const ProgramFacts& facts, bool is_linked);

/// The remote filters that read their input through a statement, which ties them to rank 0, and have no remote filter
/// in that.
std::vector<InstanceId> find_remote_filters_that_stay(const CallGraph& call_graph);

}  // namespace sluice::analysis
