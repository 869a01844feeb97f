// Statements of tasks alone. Deep in a recursion they are plain calls, which never enter the runtime.
#ifndef SLUICE_DETAIL_TASK_HPP
#define SLUICE_DETAIL_TASK_HPP

#include <sluice/detail/graph.hpp>

#include <exception>

namespace sluice::detail {

template <class Graph>
inline constexpr bool is_task = false;
template <class Signature>
inline constexpr bool is_task<BasicCall<void, void, Signature>> = true;

template <class Graph>
inline constexpr bool is_task_group = false;
template <class... Operands>
inline constexpr bool is_task_group<Branches<Operands...>> = (is_task<Operands> && ...);

/// Whether `parent` is a task whose thread offers enough work, the calls can do with its instance, and none of them
/// can wait for another.
template <class... Calls>
bool may_run_in_place(const Instance* parent, const Calls&... calls) noexcept {
  return sizeof...(Calls) <= small_task_group && parent != nullptr && parent->offers != nullptr &&
         ((calls.traits | ...) & (is_sought | may_block | may_spin)) == 0 &&
         parent->depth < deepest_balanced_recursion && __atomic_load_n(&parent->offers->wanted, __ATOMIC_RELAXED) <= 0;
}

/// These two return false if the filter that holds the statement has to leave.
template <class... Calls>
SLUICE_INLINE inline bool run_in_place(Instance& parent, Calls&... calls) {
  std::size_t started = 0;
  std::exception_ptr failure;
  const int depth = parent.depth++;
  SLUICE_TRY {
    ((++started, Calls::template start<false>(calls, parent)), ...);
    parent.depth = depth;
    return __atomic_load_n(parent.offers->cancellations, __ATOMIC_RELAXED) == 0 || goes_on(&parent);
  }
  SLUICE_CATCH_ALL { failure = std::current_exception(); }
  parent.depth = depth;
  const Task tasks[] = {{&calls, Calls::template start<false>}...};
  run_cancelled_tasks(tasks + started, sizeof...(Calls) - started);
  std::rethrow_exception(failure);
}

template <class... Calls>
SLUICE_INLINE inline bool run_as_tasks(Instance* parent, Site* site, Calls&... calls) {
  if (may_run_in_place(parent, calls...)) return run_in_place(*parent, calls...);
  const Task tasks[] = {{&calls, Calls::template start<false>}...};
  run_tasks(tasks, sizeof...(Calls), site);
  return goes_on(parent);
}

}  // namespace sluice::detail

#endif
