// Finds the racy accesses of one action that belong together, so that another thread must not come between them. A lock
// around each would end the data race and leave the wrong result.
//
// It slices forward from each read, and backward from each address, through values and calls but not through memory. It
// errs towards a dependence, which at worst widens a lock or declines a repair.
#pragma once

#include <map>
#include <set>

#include "analysis/checks/races.hpp"

namespace sluice::analysis {

/// Two nodes of one instance, of which `second` can follow `first` within one action.
struct Dependence {
  enum class Kind : std::uint8_t {
    update,    // the second stores what it has computed from the first
    required,  // a check and its use, a write and a read that may see it, two parts of an invariant, a pointer and its
               // use
    likely,    // worth holding the lock for, but no reason to decline
  };

  Kind kind = Kind::required;
  NodeId first = none;  // an access, or where a pointer into a container is taken
  NodeId second = none;
  std::size_t race = 0;         // that of the second
  bool crosses_rounds = false;  // both are in one frame, where the second may come in a later round of a loop
};

class AccessDependences {
 public:
  AccessDependences(const ProgramFacts& facts, llvm::ArrayRef<Race> races);

  llvm::ArrayRef<Dependence> all() const { return dependences_; }
  /// Races whose variables are used together, and so need one lock.
  llvm::ArrayRef<std::pair<std::size_t, std::size_t>> coupled_races() const { return coupled_; }
  /// The exits of the loops that only watch a racy variable. They wait for another thread, which a lock would shut out.
  llvm::ArrayRef<NodeId> polling_exits() const { return polling_exits_; }
  /// An access of a race through a pointer from before its action, into a container that may have moved; or where a
  /// pointer that a racy smart pointer owns gets out of sight; or none.
  NodeId stale_access(std::size_t race) const { return stale_accesses_[race]; }

  /// The two nodes, or the calls that lead to them, in the innermost frame that holds both; or none.
  std::pair<NodeId, NodeId> in_one_frame(NodeId left, NodeId right) const;

 private:
  struct Access {
    NodeId node = none;
    std::size_t race = 0;
    LocationId location = none;
    bool is_write = false;
    bool is_update = false;  // either half of one, as in `total += x`
    bool observes = false;   // a read whose value goes anywhere else
    bool decides = false;    // and reaches a branch
    bool polls = false;
  };
  using Action = std::vector<Access>;

  llvm::SmallVector<NodeId, 2> users_of(NodeId value);
  llvm::SmallVector<NodeId, 2> sources_of(NodeId address) const;
  void follow_value(Access& read, Action& action);
  void follow_address(const Access& access, const Action& action);
  void follow_owned(const Access& read);
  void add_across_rounds(const Access& write, const Access& read);
  void find_polling(Access& read, const Action& action);
  void couple_races();
  void add_pairs(const Action& action);
  std::optional<Dependence::Kind> relate(const Access& first, const Access& second) const;
  bool can_follow(NodeId first, NodeId second) const;

  const ProgramFacts& facts_;
  const CallGraph& call_graph_;
  std::map<std::pair<InstanceId, Phase>, Action> actions_;
  std::map<FunctionId, std::vector<llvm::SmallVector<ValueId, 2>>> users_;
  std::vector<bool> moves_elements_;  // by race, as the next two are
  std::vector<bool> is_observed_;
  std::vector<NodeId> stale_accesses_;
  std::set<std::pair<std::size_t, std::size_t>> invariants_;
  std::vector<std::pair<std::size_t, std::size_t>> coupled_;
  std::vector<Dependence> dependences_;
  std::vector<NodeId> polling_exits_;
};

}  // namespace sluice::analysis
