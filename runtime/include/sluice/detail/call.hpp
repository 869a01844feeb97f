// What a lowered filter returns: its body and arguments, ready to start any number of instances.
#ifndef SLUICE_DETAIL_CALL_HPP
#define SLUICE_DETAIL_CALL_HPP

#include <sluice/detail/abi.hpp>
#include <sluice/detail/element.hpp>
#include <sluice/detail/rules.hpp>

#include <utility>

namespace sluice::detail {

template <class... Types>
struct TypeList {};

template <std::size_t Index, class T>
struct Slot {
  T value;
};

/// A tuple that is quick to compile.
template <class Indices, class... Types>
struct Slots;

template <std::size_t... Index, class... Types>
struct Slots<std::index_sequence<Index...>, Types...> : Slot<Index, Types>... {
  explicit Slots(Types&&... values) : Slot<Index, Types>{static_cast<Types&&>(values)}... {}

  template <class Function>
  decltype(auto) apply(Function&& function) {
    return function(static_cast<Slot<Index, Types>&>(*this).value...);
  }
};

template <class... Types>
using Tuple = Slots<std::index_sequence_for<Types...>, Types...>;

/// Passes a filter's parameter on. The filter's own copy is not used again, so even a const one is moved.
template <class Parameter>
std::remove_cv_t<Parameter>&& pass(std::remove_reference_t<Parameter>& parameter) noexcept {
  return const_cast<std::remove_cv_t<Parameter>&&>(parameter);
}

template <class Parameter>
Parameter copy_argument(std::remove_reference_t<Parameter>& argument) {
  if constexpr (std::is_reference_v<Parameter>) {
    return static_cast<Parameter>(argument);
  } else {
    return static_cast<const Parameter&>(argument);
  }
}

template <class From, class To>
constexpr Start conversion_between() {
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else {
    return start_conversion<From, To>;
  }
}

/// Extends `plan`, which turns `In` into `Out`, so that it turns `From` into `To`.
template <class From, class In, class Out, class To>
Plan& convert_around(Planner& planner, Plan& plan) {
  Plan* whole = &plan;
  if constexpr (!std::is_same_v<From, In>) {
    Plan& before = planner.conversion(start_conversion<From, In>, element_type<From>, element_type<In>);
    whole = &planner.connect(before, *whole);
  }
  if constexpr (std::is_void_v<Out>) {
    whole->output = plan.output = element_type<To>;  // among routed branches, a sink is a filter that never pushes
    if (plan.recipe != nullptr) plan.recipe->traits |= never_pushes;
  } else if constexpr (!std::is_same_v<Out, To>) {
    Plan& after = planner.conversion(start_conversion<Out, To>, element_type<Out>, element_type<To>);
    whole = &planner.connect(*whole, after);
  }
  return *whole;
}

template <class In, class Out>
class Self;

template <class In, class Out, class Signature>
class BasicCall;

/// The parameter types are part of the type so that only a replicating statement instantiates their copies.
template <class In, class Out, class... Parameters>
class [[nodiscard]] BasicCall<In, Out, void(Parameters...)> : public Recipe {
 public:
  using SluiceCall = void;
  using Input = In;
  using Output = Out;
  using Inputs = TypeList<In>;
  using Outputs = TypeList<Out>;
  static constexpr bool is_bound = true;  // its types are known; see deduce.hpp

  /// `body` captures `this` at most.
  template <class Body>
  BasicCall(unsigned body_traits, Body body, Parameters&&... arguments)
      : Recipe{body_traits, 0, nullptr},
        invoke_(invoke_body<Body>),
        arguments_(static_cast<Parameters&&>(arguments)...) {
    static_assert(sizeof(Body) <= sizeof(body_) && std::is_trivially_destructible_v<Body>);
    ::new (static_cast<void*>(body_)) Body(body);
  }

  /// Member by member, since a copy in wider pieces would have to wait for the stores that have just made the call.
  BasicCall(BasicCall&& other) noexcept((std::is_nothrow_move_constructible_v<Parameters> && ...))
      : Recipe{other.traits, other.remote, other.adapters},
        invoke_(other.invoke_),
        arguments_(other.arguments_.apply([](std::remove_reference_t<Parameters>&... arguments) {
          return Tuple<Parameters...>(static_cast<Parameters&&>(arguments)...);
        })) {
    __builtin_memcpy(body_, other.body_, sizeof(body_));
  }

  /// Makes the call of an override look like a call of the filter that it overrides.
  template <class OwnIn, class OwnOut>
  explicit BasicCall(BasicCall<OwnIn, OwnOut, void(Parameters...)>&& own)
      : Recipe{own.traits, 0, chain_adapter(adapter<OwnIn, OwnOut>, own.adapters)},
        invoke_(own.invoke_),
        arguments_(std::move(own.arguments_)) {
    __builtin_memcpy(body_, own.body_, sizeof(body_));
  }

  template <bool Copies>
  static void start(Recipe& recipe, Instance& instance) {
    auto& call = static_cast<BasicCall&>(recipe);
    call.arguments_.apply([&](std::remove_reference_t<Parameters>&... arguments) {
      if constexpr (Copies) {
        call.invoke_(call.body_, instance, copy_argument<Parameters>(arguments)...);
      } else {
        call.invoke_(call.body_, instance, static_cast<Parameters&&>(arguments)...);
      }
    });
  }

  /// Whether the caller's thread can simply run the body.
  bool is_plain() const noexcept { return (traits & own_thread) == 0 && adapters == nullptr; }

  template <class From, class To, bool Copies, class Split>
  Plan& plan(Planner& planner, Split& /*split*/, bool /*joins_first_come*/) {
    Plan& call = planner.call(*this, start<Copies>, element_type<In>, element_type<Out>);
    note_teleports(planner, call);
    return convert_around<From, In, Out, To>(planner, call);
  }

  void note_teleports(Planner& planner, Plan& call) {
    arguments_.apply([&](auto&... arguments) { (note_teleport(planner, call, arguments), ...); });
  }

  Tuple<Parameters...>& arguments() noexcept { return arguments_; }

 protected:
  template <class Body>
  Body& body_as() noexcept {
    return *std::launder(static_cast<Body*>(static_cast<void*>(body_)));
  }

  /// Runs a body with another kind of handle, for one who knows its type.
  template <bool Copies, class Body, class Handle>
  void start_body(Body& body, const Handle& self) {
    arguments_.apply([&](std::remove_reference_t<Parameters>&... arguments) {
      if constexpr (Copies) {
        body(self, copy_argument<Parameters>(arguments)...);
      } else {
        body(self, static_cast<Parameters&&>(arguments)...);
      }
    });
  }

 private:
  template <class, class, class>
  friend class BasicCall;

  template <class OwnIn, class OwnOut>
  static constexpr Adapter adapter{conversion_between<In, OwnIn>(), conversion_between<OwnOut, Out>(),
                                   element_type<OwnIn>, element_type<OwnOut>};

  template <class Body>
  static void invoke_body(void* body, Instance& instance, Parameters&&... arguments) {
    (*std::launder(static_cast<Body*>(body)))(Self<In, Out>(instance), static_cast<Parameters&&>(arguments)...);
  }

  template <class Argument>
  static void note_teleport(Planner& planner, Plan& call, Argument& argument) {
    if constexpr (is_teleport<std::remove_cv_t<Argument>>) {
      Plan& held = planner.make(Plan::Kind::held_teleport, nullptr, nullptr);
      held.teleport = &argument.handle().state();
      call.add(held);
    }
  }

  void (*invoke_)(void* body, Instance&, Parameters&&...);
  alignas(void*) unsigned char body_[sizeof(void*)] = {};
  Tuple<Parameters...> arguments_;
};

template <class In, class Out, class Signature>
using Call = BasicCall<std::remove_cv_t<In>, std::remove_cv_t<Out>, Signature>;

}  // namespace sluice::detail

#endif
