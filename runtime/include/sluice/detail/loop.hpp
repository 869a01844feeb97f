// `iota(…) => sink()+` and `each(array) => sink()+` as parallel loops. The source never runs: each instance of the sink
// is inlined into a loop over indices that it claims for itself.
#ifndef SLUICE_DETAIL_LOOP_HPP
#define SLUICE_DETAIL_LOOP_HPP

#include <sluice/detail/chain.hpp>

namespace sluice::detail {

template <class T>
struct Counting {
  SLUICE_INLINE static T element(T cursor) noexcept { return cursor; }
  T at(Position index) const noexcept { return static_cast<T>(static_cast<Position>(first) + index); }
  Position index_of(T cursor) const noexcept { return static_cast<Position>(cursor) - static_cast<Position>(first); }

  T first;
  Position length;
};

template <class T>
struct Pointing {
  SLUICE_INLINE static T& element(T* cursor) noexcept { return *cursor; }
  T* at(Position index) const noexcept { return first + index; }
  Position index_of(T* cursor) const noexcept { return static_cast<Position>(cursor - first); }

  T* first;
  Position length;
};

// What a source pushes, given its arguments. The compiler has seen that it counts from the first of two, or from 0, up
// to the last; or that it is `each`.
template <class Out, class First, class Last>
  requires(std::is_integral_v<Out> && sizeof(Out) <= sizeof(Position) && !std::is_same_v<Out, bool>)
Counting<Out> range_of(First& first, Last& last) noexcept {
  Counting<Out> range{static_cast<Out>(first), 0};
  if (range.first < static_cast<Out>(last)) range.length = range.index_of(static_cast<Out>(last));
  return range;
}

template <class Out, class Last>
  requires std::is_integral_v<Last>
auto range_of(Last& last) noexcept -> decltype(range_of<Out>(last, last)) {
  const Out zero = 0;
  return range_of<Out>(zero, last);
}

template <class Out, class Range>
  requires requires(Range& range) {
    requires std::is_same_v<std::remove_cvref_t<decltype(*range.data())>, Out>;
    range.begin()[range.size()];
  }
auto range_of(Range& range) {
  return Pointing<std::remove_reference_t<decltype(*range.data())>>{range.data(), static_cast<Position>(range.size())};
}

template <class Out, class Element, std::size_t Size>
Pointing<Element> range_of(Element (&array)[Size]) noexcept {
  return {array, Size};
}

/// Stands in a chain for the source.
template <class Out, class Range, bool IsBrief>
struct ChunkSource {
  using Input = void;
  using Output = Out;
  static constexpr bool counts_chunks = true;

  template <class Handle>
  void start_with(const Handle self) const {
    constexpr std::size_t sink = Handle::index + 1;
    const Range own = range;  // which no store can change
    LoopShare& mine = share;
    do {
      auto cursor = own.at(mine.next);
      for (const auto end = own.at(mine.chunk_end); cursor < end;) {
        if (!self.push(own.element(cursor))) return add(self.state().taken(sink), own.index_of(cursor) + 1 - mine.next);
        ++cursor;
        if (!IsBrief && !mine.tracker.reach(own.index_of(cursor))) break;
      }
      add(self.state().taken(sink), own.index_of(cursor) - mine.next);
      mine.next = own.index_of(cursor);
    } while (next_chunk(mine));
  }

  Range range;
  LoopShare& share;
};

/// Stands in a chain for one of several instances, each of which gets its own copy of the arguments.
template <class Call>
struct ReplicaOf {
  using Input = typename Call::Input;
  using Output = void;

  template <class Handle>
  void start_with(const Handle& self) {
    call.template start_with<true>(self);
  }

  Call& call;
};

/// A whole statement. If the source turns out to have no range that can be shared, it runs as a pipeline.
template <bool IsBrief, class Source, class Sink>
class Loop : public Pipeline<Source, Replicated<Sink>> {
  using Out = typename Source::Output;

  template <class Range>
  struct TypedPlan : LoopPlan {
    Range range;
    Sink& sink;
  };

 public:
  Loop(std::bool_constant<IsBrief> /*is_brief*/, Source&& source, Replicated<Sink>&& sink)
      : Loop::Pipeline(std::move(source), std::move(sink)) {}

  bool try_as_loop(Site* site, bool is_in_body) {
    return this->operands().apply([&](Source& source, Replicated<Sink>& replicated) {
      return source.arguments().apply(
          [&](auto&... arguments) { return try_over(site, is_in_body, replicated.operand, arguments...); });
    });
  }

 private:
  /// `each` moves the elements out of a container that is an rvalue.
  template <class... Parameters>
  static auto moves_elements(BasicCall<void, Out, void(Parameters...)>&)
      -> std::bool_constant<(std::is_rvalue_reference_v<Parameters> && ...) && !is_plain_bytes<Out>>;

  template <class... Arguments>
  static bool try_over([[maybe_unused]] Site* site, [[maybe_unused]] bool is_in_body, [[maybe_unused]] Sink& sink,
                       [[maybe_unused]] Arguments&... arguments) {
    constexpr bool moves = decltype(moves_elements(std::declval<Source&>()))::value;
    if constexpr (requires { range_of<Out>(arguments...); } && !moves && is_small_element<typename Sink::Input>) {
      using Range = decltype(range_of<Out>(arguments...));
      const Range range = range_of<Out>(arguments...);
      sink.refine(site, 2);
      TypedPlan<Range> plan{{range.length, sink.traits, IsBrief, run_share<Range>, is_in_body}, range, sink};
      if (!may_run_as_loop(sink, site)) return false;
      run_loop(plan, site);
      return true;
    } else {
      return false;
    }
  }

  template <class Range>
  static void run_share(const LoopPlan& plan, LoopShare& share) noexcept {
    const auto& typed = static_cast<const TypedPlan<Range>&>(plan);
    ChunkSource<Out, Range, IsBrief> source{typed.range, share};
    ReplicaOf<Sink> sink{typed.sink};
    ChainRun<false, decltype(source), decltype(sink)> run(share.instance, source, sink);
    run.start_all();
    share.instance.frame = std::exchange(run.frame(1), nullptr);
  }
};

template <bool IsBrief, class Source, class Sink>
Loop(std::bool_constant<IsBrief>, Source&&, Replicated<Sink>&&) -> Loop<IsBrief, Source, Sink>;

template <class In, class Out, bool IsBrief, class Source, class Sink>
bool run(Surroundings<In, Out> around, const Options& options, Loop<IsBrief, Source, Sink>&& loop) {
  if (loop.try_as_loop(options.site, /*is_in_body=*/around.parent != nullptr)) return goes_on(around.parent);
  return run(around, options, static_cast<Pipeline<Source, Replicated<Sink>>&&>(loop));
}

}  // namespace sluice::detail

#endif
