// The state analysis, a taint analysis. It starts from the values that an action may get from an earlier one
// (carried.hpp), and follows data and control dependences to a push, a write outside the filter, or an exit. If one is
// reached, the filter has state, and a `+` runs one instance of it. It errs towards state.
#pragma once

#include "analysis/carried/carried.hpp"

namespace sluice::analysis {

struct State {
  enum class Effect : std::uint8_t { push, write, end };

  InstanceId instance = none;
  CarriedValue carried;
  NodeId shown = none;  // the node that has the effect
  Effect effect = Effect::push;
};

/// As the subject of a sentence.
const char* describe(State::Effect effect);

/// Returns nothing for an instance with no work block.
std::optional<State> find_state(ProgramFacts& facts, InstanceId instance);

/// The replicated stage that deals one instance's input among copies, or none. One that is fed by broadcast or by
/// key does not count. Of several it is the innermost with `:[n]`, or else the innermost.
StageId distributing_stage(const CallGraph& call_graph, InstanceId instance);

}  // namespace sluice::analysis
