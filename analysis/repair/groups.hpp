// Lock assignment. Takes the races and the dependences between their accesses, and gives groups of races that each get
// one lock, with the statements that it must cover.
//
// Races share a group if those statements overlap or call one another, so that repairs never nest in two orders, or if
// their variables are used together. A group whose dependences cannot all be covered is declined.
#pragma once

#include <llvm/ADT/IntEqClasses.h>

#include "analysis/repair/dependences.hpp"
#include "analysis/repair/planner.hpp"

namespace sluice::analysis {

/// A file and an offset, which are the same for all the instantiations of a template.
using FunctionKey = std::pair<FileId, frontend::Offset>;

/// A racy access where the program's own text has it, or has the call of a library that makes it.
struct Occurrence {
  NodeId node = none;  // whose site that is
  WrittenAccess written;
  const AccessForm* form = nullptr;
};

/// The racy accesses of a group in one function.
struct Part {
  FileId file = none;
  const BodyOutline* body = nullptr;
  std::vector<Occurrence> occurrences;
  std::vector<WrittenAccess> written;
  std::vector<Unit> units;
  bool is_whole_member = false;  // so that it can be `synchronized`
};

struct Group {
  using Obstacle = Repair::Obstacle;

  std::vector<std::size_t> races;
  std::vector<Conflict> conflicts;
  std::map<FunctionKey, Part> parts;
  std::map<NodeId, Occurrence> occurrences;  // by the access
  std::vector<Dependence> spans;             // between occurrences in one frame
  Obstacle obstacle = Obstacle::none;
  NodeId obstructed = none;
  NodeId earlier = none;

  void decline(Obstacle why, NodeId where) {
    if (obstacle == Obstacle::none) std::tie(obstacle, obstructed) = std::pair(why, where);
  }
};

class Grouping {
 public:
  using Range = frontend::Range;

  Grouping(ProgramFacts& facts, llvm::ArrayRef<Race> races, const RepairOptions& options)
      : facts_(facts),
        call_graph_(facts.call_graph),
        module_(facts.module),
        races_(races),
        options_(options),
        dependences_(facts, races) {}

  std::vector<Group> run();

  FunctionKey key_of(NodeId node) const;
  static const Unit* unit_at(const Part& part, Range range);
  /// Whether a node's own site is in one of a group's units, or in a member that may become one.
  bool is_in_unit(const Group& group, NodeId node) const;
  /// The nearest of a node and the calls above it that is in a unit of the group, or none.
  NodeId enclosing(const Group& group, NodeId node) const;
  /// Whether an access is the inner read of `x = x + e`, which is rewritten as a whole.
  static bool is_part_of_update(const Part& part, Range access);
  bool can_be_atomic(const Group& group) const;
  /// The lock operations under a function, each behind its own call there.
  llvm::ArrayRef<std::pair<NodeId, NodeId>> locks_under(FunctionKey function) { return locks_under_[function]; }

 private:
  const Site* site_of(NodeId node) const;
  void find_waits();
  std::vector<Group> make_groups(const llvm::IntEqClasses& classes);
  Group make_group(const std::vector<std::size_t>& races, Dependence::Kind weakest);
  bool is_handed_on(const Conflict& conflict) const;
  void add_dependence(Group& group, const Dependence& dependence);
  bool is_held(const Group& group, const Dependence& span) const;
  void add_access(Group& group, NodeId access, bool writes);
  bool is_generated(NodeId node) const;
  static const std::pair<const Range, BodyOutline>* body_at(const FileOutline& outline, Range range);
  void add_units(Group& group, Part& part);
  bool follows_pragma(const Part& part, const Unit& unit) const;
  bool is_whole_member(const Part& part) const;
  bool merge(const std::vector<Group>& groups, llvm::IntEqClasses& classes) const;
  bool needs_no_lock(const Group& group) const;

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Module& module_;
  llvm::ArrayRef<Race> races_;
  const RepairOptions& options_;
  AccessDependences dependences_;
  std::map<FileId, std::set<Range>> waits_;
  std::map<FunctionKey, std::vector<std::pair<NodeId, NodeId>>> locks_under_;
};

}  // namespace sluice::analysis
