// Running a graph: the typed entry points, and their short cuts for tasks and lone sources.
#ifndef SLUICE_DETAIL_STATEMENT_HPP
#define SLUICE_DETAIL_STATEMENT_HPP

#include <sluice/detail/graph.hpp>
#include <sluice/detail/task.hpp>

namespace sluice::detail {

inline long capacity(Count count) { return checked_count(count.value, "a channel's capacity"); }
inline std::size_t memory(Count bytes) { return checked_bytes(bytes.value); }
template <class Duration>
long long latency(Duration time) {
  return checked_latency(static_cast<double>(time.count()) * Duration::period::num / Duration::period::den);
}

/// The streams that a statement may use: those of the filter whose body holds it.
template <class In, class Out>
struct Surroundings {
  using Input = In;

  Instance* parent = nullptr;

  template <class Graph>
  using From = std::conditional_t<has_void<typename Graph::Inputs>, void, In>;
  template <class Graph>
  using To = std::conditional_t<has_void<typename Graph::Outputs>, void, Out>;
};

/// Stands for the output of a filter while its body is compiled to deduce that. See deduce.hpp.
template <class Tag>
struct Untold {};

template <class In, class Out>
struct SurroundingsOf {
  using Type = Surroundings<In, Out>;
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
  requires Graph::is_bound
bool run(Surroundings<In, Out> around, const Options& options, Graph&& graph) {
  if (options.stop_token != nullptr) {
    // Only the scheduler can stop it.
  } else if constexpr (is_task<Graph>) {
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
template <class Around>
struct IfFilter {
  Around around;
  Options options = {};

  constexpr explicit operator bool() const noexcept { return true; }
};
template <class Around>
IfFilter(Around) -> IfFilter<Around>;
template <class Around>
IfFilter(Around, Options) -> IfFilter<Around>;

template <class T>
concept FilterCall = requires { typename T::SluiceCall; };

// The result is deduced so that the statement is compiled at once, for a filter whose output it decides.
template <FilterCall Call, class Around>
auto operator,(Call&& call, IfFilter<Around> statement) {
  return run(statement.around, statement.options, static_cast<Call&&>(call));
}

}  // namespace sluice::detail

#endif
