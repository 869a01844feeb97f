// A function's basic blocks as its source shows them, each with a place where it can be counted.
//
// The blocks are the edges of a graph, and what flows into a junction flows out of it. A way that offers no place for
// a counter, such as a jump inside a macro or the way of an exception, is no edge: its two ends are one junction.
// That only loses an equation, so counts that are derived from the others stay exact.
#pragma once

#include "analysis/ir/ir.hpp"

namespace sluice::analysis {

struct Probe {
  enum class Kind : std::uint8_t {
    statement,     // before a statement in a list
    substatement,  // before one that stands alone, as behind `if`
    evaluation,    // around an expression
    when_true,     // around a condition
    when_false,
  };

  Kind kind = Kind::statement;
  frontend::Range range;
};

struct SourceBlock {
  Index from = 0;
  Index to = 0;
  Probe probe;
  std::vector<frontend::Range> pieces;  // its statements and conditions; none for a bare edge such as a missing `else`
};

struct SourceFunction {
  /// Calls start here, and every way out leads back.
  static constexpr Index outside = 0;

  std::string name;
  std::string real_path;
  frontend::Place place;  // from its name to the end of its body
  Index junctions = 1;
  std::vector<SourceBlock> blocks;  // the entry first
  Index unit = 0;                   // the block that runs once for each action, or else the entry
};

/// A file's real path, and the offset of a function's name in it.
using FunctionKey = std::pair<std::string, frontend::Offset>;

inline FunctionKey key_of(const SourceFunction& function) { return {function.real_path, function.place.range.begin}; }

}  // namespace sluice::analysis
