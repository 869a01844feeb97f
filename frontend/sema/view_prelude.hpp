// What the C++ view of a Sluice file refers to. Clang parses it; no program is compiled with it.
#ifndef SLUICE_VIEW_PRELUDE_HPP
#define SLUICE_VIEW_PRELUDE_HPP

#include <sluice/detail/rules.hpp>
#include <sluice/guard.hpp>
#include <sluice/sluice.hpp>

namespace sluice::view {

/// All filters have one return type, so that Clang accepts overrides with other stream types. The checker
/// reads those from the arguments as they were written.
template <class In, class Out>
using Filter = void;

constexpr void mark(int /*kind*/, unsigned /*number*/) {}

/// Takes the body of a filter with deduced types.
template <class Body>
constexpr void defer(Body&& /*body*/) {}

/// An inline stage is a call of this filter.
template <class Body>
typename ::sluice::view::Filter<detail::Deduced, detail::Deduced> work(Body&& /*body*/) {}

/// Stands in for an element type that is wrong, so that the checker's error is the only one.
struct Anything {
  template <class... Types>
  Anything(Types&&...);
  template <class T>
  operator T&() const;
};

template <class T>
using Element = std::conditional_t<std::is_void_v<T> || std::is_array_v<T> || std::is_function_v<T>, Anything,
                                   std::remove_cvref_t<T>>;

template <class Teleport>
struct SentTo {
  using Type = Anything;
};
template <class T>
struct SentTo<teleport<T>> {
  using Type = Element<T>;
};
template <class Teleport>
using Sent = typename SentTo<std::remove_cvref_t<Teleport>>::Type;

template <class T>
constexpr std::remove_reference_t<T>&& moved(T&& value) {
  return static_cast<std::remove_reference_t<T>&&>(value);
}

template <class T, class Variable>
struct Elements {
  using Reference = std::conditional_t<std::is_lvalue_reference_v<Variable>, T&, T&&>;

  Elements begin() const { return *this; }
  Elements end() const { return *this; }
  Reference operator*() const { return static_cast<Reference>(*element); }
  void operator++() {}
  bool operator!=(const Elements& other) const { return element != other.element; }

  T* element;
};

// The checker's questions about types. The answer is yes if the function can be instantiated.

template <class From, class To>
void connects() {
  static_assert(detail::Connects<From, To>);
}

template <class From, class To>
void only_converts() {
  static_assert(detail::OnlyConverts<From, To>);
}

template <class From, class To>
void initialises() {
  static_assert(requires(From value) { To{value}; });
}

template <class T>
void moves(T& value) {
  [[maybe_unused]] T moved(static_cast<T&&>(value));
}

template <class T>
void copies(const T& value) {
  [[maybe_unused]] T copy = value;
}

template <class T>
void is_count() {
  static_assert(std::is_convertible_v<const T&, long long>);
}

template <class Key, class T>
void is_key_of(Key& key, T& element) {
  detail::lane_of(detail::apply_key(key, element), 1);
}

template <class T>
void refills(T& value) {
  T made{};
  value = static_cast<T&&>(made);
}

template <class T>
void looks_up(const T& container, const typename T::key_type& key) {
  static_cast<void>(container.find(key));
}

template <class T>
void has_serialiser() {
  static_assert(sizeof(Serialiser<T>) > 0);
}

template <class T>
void serialises(Writer& out, Reader& in, const T& value) {
  Serialiser<T>::write(out, value);
  Serialiser<T>::read(in);
}

}  // namespace sluice::view

namespace sluice::detail {

// The lowering defines these for each aggregate that is sent. Here they let a serialiser of the program's own send one.
template <class T, class Key>
void write_record(Key key, Writer& out, const T& value);
template <class T, class Key>
T read_record(Key key, Reader& in);

/// As the runtime's. A filter call is void here, so the checker fills in the types when this is instantiated.
template <class Object, class Arriving>
struct StreamsOf {
  using Call = decltype(static_cast<Object*>(nullptr)->operator()());
  using Input = Deduced;
  using Output = Deduced;
};

}  // namespace sluice::detail

// clangd and clang-tidy have no way to fall back on a name, as Sluice's own check does.
#ifdef SLUICE_VIEW_FOR_TOOLS
#include <sluice/stop_token.hpp>
using sluice::teleport;
#endif

#endif
