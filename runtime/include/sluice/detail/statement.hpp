// Running a graph: the typed entry points, and their short cuts for tasks and lone sources.
#ifndef SLUICE_DETAIL_STATEMENT_HPP
#define SLUICE_DETAIL_STATEMENT_HPP

#include <sluice/detail/graph.hpp>
#include <sluice/detail/task.hpp>

namespace sluice::detail {

inline long capacity(Count count) { return checked_count(count.value, "a channel's capacity"); }
inline std::size_t memory(Count bytes) { return checked_bytes(bytes.value); }

/// The streams that a statement may use: those of the filter whose body holds it.
template <class In, class Out>
struct Surroundings {
  Instance* parent = nullptr;

  template <class Graph>
  using From = std::conditional_t<has_void<typename Graph::Inputs>, void, In>;
  template <class Graph>
  using To = std::conditional_t<has_void<typename Graph::Outputs>, void, Out>;
};

/// The surroundings of a statement outside any filter body.
struct Closed : Surroundings<void, void> {};
inline constexpr Closed closed{};

template <class Graph, class Out>
inline constexpr bool is_source_of = false;
template <class Out, class Signature>
inline constexpr bool is_source_of<BasicCall<void, Out, Signature>, Out> = true;

/// Runs a parallel statement. Returns false if the filter that holds it has to leave.
template <class In, class Out, class Graph>
bool run(Surroundings<In, Out> around, const Options& options, Graph&& graph) {
  if constexpr (is_task<Graph>) {
    if (graph.is_plain()) return run_as_tasks(around.parent, options.site, graph);
  } else if constexpr (is_task_group<Graph>) {
    if (graph.operands.apply([](const auto&... calls) { return (calls.is_plain() && ...); }))
      return graph.operands.apply([&](auto&... calls) { return run_as_tasks(around.parent, options.site, calls...); });
  } else if constexpr (is_source_of<Graph, Out>) {
    if (graph.is_plain()) return run_source(graph, Graph::template start<false>, *around.parent);
  }
  using From = typename Surroundings<In, Out>::template From<Graph>;
  using To = typename Surroundings<In, Out>::template To<Graph>;
  Planner planner(options.site);
  return run_plan(options, plan_unmarked<From, To, false>(planner, graph), around.parent);
}

/// In a template, `f(x);` may or may not call a filter. It is lowered to `f(x), IfFilter{...}`, where the
/// built-in comma serves ordinary calls, even void ones, and the overload below runs filter calls.
template <class In, class Out>
struct IfFilter {
  Surroundings<In, Out> around;
  Options options = {};

  constexpr explicit operator bool() const noexcept { return true; }
};
template <class In, class Out>
IfFilter(Surroundings<In, Out>) -> IfFilter<In, Out>;
template <class In, class Out>
IfFilter(Surroundings<In, Out>, Options) -> IfFilter<In, Out>;

template <class CallIn, class CallOut, class Signature, class In, class Out>
bool operator,(BasicCall<CallIn, CallOut, Signature>&& call, IfFilter<In, Out> statement) {
  return run(statement.around, statement.options, std::move(call));
}

}  // namespace sluice::detail

#endif
