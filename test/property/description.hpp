// A stream graph as plain data.
#ifndef SLUICE_TEST_PROPERTY_DESCRIPTION_HPP
#define SLUICE_TEST_PROPERTY_DESCRIPTION_HPP

#include <cstdint>
#include <vector>

#include "behaviour.hpp"

namespace property {

using Seed = std::uint64_t;

enum class Kind : std::uint8_t {
  basic,       // a source, stage, sink or task, as its streams say
  conversion,  // filters whose types connect, but differ
  diverter,    // sends half of its elements to a teleport
  expander,    // some of its actions, or its epilogue, run the operand, which writes to its output or is closed
  holder,      // a filter whose body runs the operand as a statement; a source's may be closed
  pipeline,
  cycle,  // a pipeline of a label and the diverter that sends to it
  branches,
  alternatives,
  replicas,
  label,
};

enum class Split : std::uint8_t { in_turn, first_come, broadcast, keyed };

// The counts of `:[+]` and `+`.
inline constexpr int chosen_count = 0;
inline constexpr int tuned_count = -1;

struct Node {
  Kind kind = Kind::basic;
  bool has_input = false;
  bool has_output = false;
  Behaviour behaviour;
  std::vector<Node> operands;

  Split split = Split::in_turn;
  bool joins_first_come = false;
  int count = 1;
  int teleport = 0;
  int capacity = 0;  // of the statement that this node is the whole of; 0 leaves it to the runtime
  int latency = 0;   // its goal in microseconds, if it is the outermost statement and has one
  bool is_pinned = false;
  bool converts_pointers = false;
  bool catches = false;   // a holder that swallows the failure of its statement
  bool is_block = false;  // a holder whose statement is written with `addfilter`
  bool expands_in_epilogue = false;

  bool is_closed() const { return !has_input && !has_output; }
  const Node& operand() const { return operands.front(); }

  /// Whether a stage needs nothing but a work block.
  bool is_plain() const {
    return !behaviour.is_stateful && behaviour.prologue_pushes + behaviour.epilogue_pushes == 0 &&
           !behaviour.exits_in(Phase::prologue) && !behaviour.exits_in(Phase::epilogue);
  }
};

}  // namespace property

#endif
