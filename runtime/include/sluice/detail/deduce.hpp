// Generic filters: lambdas, inline stages, and those with `auto` in their header.
//
// Such a filter returns a *maker*, which gives its body as a lambda for any type of handle. Until a call's input is
// known it is *unbound*, and so is each graph around it. Before a statement runs, bound() passes the types down its
// stream.
//
// A body is a coroutine, whose type cannot be deduced. So its pushes *tell* the output type: each instantiates a class
// that defines a friend function, whose return type is read once the body is compiled.
#ifndef SLUICE_DETAIL_DEDUCE_HPP
#define SLUICE_DETAIL_DEDUCE_HPP

#include <sluice/detail/filter.hpp>

namespace sluice::detail {

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-internal"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif
template <class Tag>
struct Question {
  friend auto answer(Question);
};
#pragma GCC diagnostic pop

template <class Tag, class T>
struct Told {
  using Type = T;
  friend auto answer(Question<Tag> /*question*/) { return std::type_identity<T>{}; }
};

/// Call it only after the body is compiled.
template <class Tag>
auto told(Question<Tag> question) {
  if constexpr (requires { answer(question); }) {
    return answer(question);
  } else {
    return std::type_identity<void>{};
  }
}

template <class Tag, class Target>
class Pusher<Untold<Tag>, Target> {
 public:
  explicit Pusher(const Target& target) noexcept : target_(target) {}

  // The results are deduced so that these are compiled at once. Scalars go by value, as for any output.
  template <class Value>
    requires std::is_scalar_v<Value>
  SLUICE_INLINE auto push(Value element) const {
    return target_.template take<typename Told<Tag, Value>::Type>(element);
  }

  template <class Value>
    requires(!std::is_scalar_v<std::decay_t<Value>>)
  SLUICE_INLINE auto push(Value&& element) const {
    return target_.template take<typename Told<Tag, std::decay_t<Value>>::Type>(static_cast<Value&&>(element));
  }

 private:
  Target target_;
};

/// The surroundings of a statement that may tell its filter's output.
template <class In, class Tag>
struct Telling {
  using Input = In;

  template <class Out>
  operator Surroundings<In, Out>() const noexcept {  // NOLINT(google-explicit-constructor): once the type is told
    return {parent};
  }

  Instance* parent;
};

template <class In, class Tag>
struct SurroundingsOf<In, Untold<Tag>> {
  using Type = Telling<In, Tag>;
};

/// What a graph with these outputs writes to a filter's output `Out`.
template <class Out, class Outputs>
struct Written {
  using Type = std::conditional_t<has_void<Outputs>, void, Out>;
};
template <class Tag, class Outputs>
  requires(!has_void<Outputs>)
struct Written<Untold<Tag>, Outputs> {
  using Type = typename Told<Tag, Common<Outputs>>::Type;
};

/// What a maker returns. The traits are here since they differ between instantiations.
template <class Lambda>
struct Made {
  unsigned traits;
  Lambda body;
};
template <class Lambda>
Made(unsigned, Lambda) -> Made<Lambda>;

/// A call of a generic filter, whose body takes a `Handle`. A Call has no room for all that the body captures.
template <class In, class Out, class Handle, class Maker, class... Parameters>
class [[nodiscard]] BoundCall : public BasicCall<In, Out, void(Parameters...)> {
  using Base = BasicCall<In, Out, void(Parameters...)>;
  using Lambda = decltype(std::declval<const Maker&>()(std::type_identity<Handle>()).body);

  struct Forward {
    void operator()(const Self<In, Out>& self, Parameters&&... arguments) const {
      (*body)(Handle(self.instance()), static_cast<Parameters&&>(arguments)...);
    }
    const Lambda* body;
  };

 public:
  static constexpr std::size_t body_size = sizeof(Lambda);

  template <class Result>
  BoundCall(const Maker& maker, const Result& made, Parameters&&... arguments)
      : Base(made.traits, Forward{&body_}, static_cast<Parameters&&>(arguments)...), maker_(maker), body_(made.body) {
    if constexpr (!std::is_same_v<Result, Made<Lambda>>) this->remote = Result::template number<Base, Handle>();
  }

  BoundCall(BoundCall&& other) noexcept(std::is_nothrow_move_constructible_v<Base>)
      : Base(static_cast<Base&&>(other)), maker_(other.maker_), body_(other.body_) {
    this->template body_as<Forward>().body = &body_;
  }

  /// In a chain, which keeps the body's lambda for as long as its coroutine lives.
  template <bool Copies = false, class Chained>
  void start_with(const Chained& self) {
    using Own = decltype(maker_(std::type_identity<Chained>()).body);
    static_assert(sizeof(Own) <= body_size);
    this->template start_body<Copies>(
        *::new (self.state().room_for_body(Chained::index)) Own(maker_(std::type_identity<Chained>()).body), self);
  }

 private:
  Maker maker_;
  Lambda body_;
};

template <class In, class Out, class Maker, class... Parameters>
auto bind_call(const Maker& maker, std::type_identity_t<Parameters>&&... arguments) {
  using Tag = TypeList<Maker, In>;
  using Handle = Self<In, std::conditional_t<std::is_same_v<Out, Deduced>, Untold<Tag>, Out>>;
  const auto made = maker(std::type_identity<Handle>());
  using Pushed = typename decltype(told(Question<Tag>()))::type;
  return BoundCall<In, std::conditional_t<std::is_same_v<Out, Deduced>, Pushed, Out>, Handle, Maker, Parameters...>(
      maker, made, static_cast<Parameters&&>(arguments)...);
}

/// The input of an inline stage whose variable has a type, which is that of the parameter of `Signature`.
template <class Signature>
struct DeducedOr {};

template <class Candidate, class... Types>
inline constexpr bool takes_all = (Connects<Types, Candidate> && ...);

/// As `deduce_input` in the compiler's checks.
template <class... Arriving>
auto input_from(TypeList<Arriving...> /*streams*/, Deduced /*input*/) {
  return std::type_identity<Common<TypeList<Arriving...>>>();
}

template <class Signature, class... Arriving>
auto input_from(TypeList<Arriving...> /*streams*/, DeducedOr<Signature> /*input*/) {
  using Variable = std::remove_cvref_t<typename Declared<Signature>::Type>;
  if constexpr ((takes_all<Arriving, Arriving...> || ...)) {
    using Stream = Common<TypeList<Arriving...>>;
    return std::type_identity<std::conditional_t<AlternativeOf<Variable, Stream>, Variable, Stream>>();
  } else {
    return std::type_identity<Variable>();
  }
}

template <class T, class First, class... Rest>
auto input_from(TypeList<First, Rest...> /*streams*/, ConvertibleTo<T> /*input*/) {
  return std::type_identity<std::conditional_t<OnlyConverts<First, T>, First, T>>();
}

template <class In, class Out, class Maker, class... Parameters>
struct [[nodiscard]] UnboundCall {
  using SluiceCall = void;
  using Input = Deduced;
  using Output = Deduced;
  using Inputs = TypeList<Deduced>;
  using Outputs = TypeList<Deduced>;
  static constexpr bool is_bound = false;

  Maker maker;
  Tuple<Parameters...> arguments;
};

template <class In>
inline constexpr bool is_given = !std::is_same_v<In, Deduced>;
template <class Signature>
inline constexpr bool is_given<DeducedOr<Signature>> = false;
template <class T>
inline constexpr bool is_given<ConvertibleTo<T>> = false;

template <class In, class Out, class Maker, class... Parameters>
auto call_generic(void (* /*signature*/)(Parameters...), const Maker& maker,
                  std::type_identity_t<Parameters>&&... arguments) {
  if constexpr (is_given<In>) {
    return bind_call<In, Out, Maker, Parameters...>(maker, static_cast<Parameters&&>(arguments)...);
  } else {
    return UnboundCall<In, Out, Maker, Parameters...>{maker,
                                                      Tuple<Parameters...>(static_cast<Parameters&&>(arguments)...)};
  }
}

/// What a generic filter returns.
template <class In, class Out, class Signature, class Maker, class... Arguments>
auto deduce(const Maker& maker, Arguments&&... arguments) {
  return call_generic<std::remove_cv_t<In>, std::remove_cv_t<Out>>(static_cast<Signature*>(nullptr), maker,
                                                                   static_cast<Arguments&&>(arguments)...);
}

/// Moves a graph into one whose types are all known. `Arriving` lists those of the streams that enter it.
template <class Arriving, class Graph>
auto bound(Graph& graph) {
  if constexpr (Graph::is_bound) {
    return static_cast<Graph&&>(graph);
  } else {
    return bind_parts<Arriving>(graph);
  }
}

template <class Arriving, class In, class Out, class Maker, class... Parameters>
auto bind_parts(UnboundCall<In, Out, Maker, Parameters...>& call) {
  using Input = typename decltype(input_from(Arriving(), In()))::type;
  return call.arguments.apply([&](std::remove_reference_t<Parameters>&... arguments) {
    return bind_call<Input, Out, Maker, Parameters...>(call.maker, static_cast<Parameters&&>(arguments)...);
  });
}

/// Binds each operand of a pipeline to the one before it, and gives them all to `make`.
template <class Arriving, class Make, class First, class... Rest>
auto bind_in_turn(Make make, First& first, Rest&... rest) {
  auto own = bound<Arriving>(first);
  if constexpr (sizeof...(Rest) == 0) {
    return make(std::move(own));
  } else {
    return bind_in_turn<typename decltype(own)::Outputs>(
        [&](auto&&... later) { return make(std::move(own), std::move(later)...); }, rest...);
  }
}

template <class Arriving, class Make, class... Operands>
auto bind_pipeline(Pipeline<Operands...>& graph, Make make) {
  return graph.operands().apply([&](Operands&... each) { return bind_in_turn<Arriving>(make, each...); });
}

template <class Arriving, class... Operands>
auto bind_parts(Pipeline<Operands...>& graph) {
  return bind_pipeline<Arriving>(graph, [](auto&&... each) { return Pipeline{std::move(each)...}; });
}

template <class Arriving, class... Operands>
auto bind_parts(Branches<Operands...>& graph) {
  return graph.operands.apply([](Operands&... each) { return Branches{bound<Arriving>(each)...}; });
}

template <class Arriving, class... Operands>
auto bind_parts(Alternatives<Operands...>& graph) {
  return graph.operands.apply([](Operands&... each) { return Alternatives{bound<Arriving>(each)...}; });
}

template <class Arriving, class Operand>
auto bind_parts(Replicated<Operand>& graph) {
  return Replicated{bound<Arriving>(graph.operand), graph.count};
}

template <class Arriving, class Split, class Operand>
auto bind_parts(SplitInto<Split, Operand>& graph) {
  return SplitInto{std::move(graph.split), bound<Arriving>(graph.operand)};
}

template <class Arriving, class Operand>
auto bind_parts(JoinedFirstCome<Operand>& graph) {
  using Own = decltype(bound<Arriving>(graph.operand));
  return JoinedFirstCome<Own>(bound<Arriving>(graph.operand));
}

template <class Arriving, class T, class Operand>
auto bind_parts(Labelled<T, Operand>& graph) {
  using Sent = TypeList<std::remove_cv_t<T>>;
  using All = std::conditional_t<has_void<Arriving>, Sent, Concatenated<Arriving, Sent>>;
  return Labelled{graph.label, bound<All>(graph.operand), graph.is_confined};
}

template <class Around, class Graph>
  requires(!Graph::is_bound && requires { typename Around::template From<Graph>; })
bool run(Around around, const Options& options, Graph&& graph) {
  return run(around, options, bound<TypeList<typename Around::Input>>(graph));
}

// The result is deduced so that this is compiled at once.
template <class In, class Tag, class Graph>
auto run(Telling<In, Tag> around, const Options& options, Graph&& graph) {
  auto own = bound<TypeList<In>>(graph);
  using Out = typename Written<Untold<Tag>, typename decltype(own)::Outputs>::Type;
  return run(Surroundings<In, Out>{around.parent}, options, std::move(own));
}

/// The types of the filter that calling an object gives, on a stream of `Arriving`. Both are `Deduced` if there is
/// none.
template <class Object, class Arriving>
struct StreamsOf {
  using Input = Deduced;
  using Output = Deduced;
};
template <class Object, class Arriving>
  requires FilterCall<std::invoke_result_t<Object&>> &&
           (std::invoke_result_t<Object&>::is_bound || !std::is_void_v<Arriving>)
struct StreamsOf<Object, Arriving> {
  using Call = decltype(bound<TypeList<Arriving>>(std::declval<std::invoke_result_t<Object&>&>()));
  using Input = typename Call::Input;
  using Output = typename Call::Output;
};

}  // namespace sluice::detail

#endif
