// What the scheduler has to know of a filter to run it safely. The effects of each function are summed up along the
// call graph, without a points-to analysis. Code that is not visible is taken to have them all.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analysis/tuning/functions.hpp"
#include "analysis/tuning/plan.hpp"

namespace sluice::analysis {

class TraitFinder {
 public:
  explicit TraitFinder(const Functions& functions);

  /// Leaves out the traits that need the state analysis.
  FilterTraits traits_of(const Function& filter) const;

 private:
  enum Effect : std::uint8_t {
    uses_thread_locals = 1U << 0U,
    blocks = 1U << 1U,
    spins = 1U << 2U,
    watches = 1U << 3U,  // it reads an atomic, takes a lock or sleeps
  };
  /// What code that is not visible may do. Spinning is rare, and costs threads where it is only suspected.
  static constexpr unsigned unseen_effects = uses_thread_locals | blocks;

  Id index_of(const Function& function) const;
  /// The vertex that stands for the target of any call through a pointer.
  Id indirect_target() const { return size_of(functions_.module().functions); }
  void add_own_effects(const Function& function);
  void add_calls(const Function& function);
  void add(Id vertex, unsigned effects);
  bool is_polling_loop(const Function& function, BlockId header) const;

  const Functions& functions_;
  llvm::DenseSet<NameId> thread_locals_;
  std::vector<unsigned> effects_;
  std::vector<std::vector<Id>> callers_;
};

}  // namespace sluice::analysis
