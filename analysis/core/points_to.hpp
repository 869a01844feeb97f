// Points-to analysis in Andersen's style: inclusion-based, field-sensitive and flow-insensitive. It takes the IR, and
// gives each value and each stored pointer the locations (memory.hpp) that it may point to. It finds the targets of
// calls as it goes, and so builds the call graph of call_graph.hpp. The sets over-approximate.
#pragma once

#include "analysis/core/memory.hpp"

namespace sluice::analysis {

enum class PointsToMode : std::uint8_t {
  filter,       // each frame has its own values and objects
  insensitive,  // all the frames of a function have one set of them
};

using Locations = llvm::ArrayRef<LocationId>;

class PointsTo {
 public:
  /// Unfolds the program from `main`, and from any other function with a parallel statement.
  PointsTo(CallGraph& call_graph, PointsToMode mode);

  const Memory& memory() const { return memory_; }
  /// What a value may point to, sorted.
  Locations of(NodeId value) const { return contents(node_sets_[value]); }
  /// What the pointer that is stored at a location may point to.
  Locations held_by(LocationId cell) const {
    return cell < cell_sets_.size() ? contents(cell_sets_[cell]) : Locations();
  }

  /// The parts of a location that hold pointers.
  void for_each_cell(LocationId location, llvm::function_ref<void(LocationId)> visit) const;
  /// The same for a copy, with the cell that each goes to.
  void for_each_copied(LocationId to, LocationId from,
                       llvm::function_ref<void(LocationId to, LocationId from)> visit) const;

 private:
  class Solver;
  using SetId = Id<struct SetTag>;

  Locations contents(SetId set) const { return set == none ? Locations() : Locations(sets_[set]); }

  Memory memory_;
  Table<SetId, llvm::SmallVector<LocationId, 2>> sets_;
  Table<NodeId, SetId> node_sets_;
  Table<LocationId, SetId> cell_sets_;
};

}  // namespace sluice::analysis
