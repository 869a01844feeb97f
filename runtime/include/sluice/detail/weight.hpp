// How much memory an element owns, for the byte budget of its statement. It is known for the standard containers and
// wrappers, and for records whose members the compiler has listed. For what other types own, the runtime
// goes by the growth of the process.
//
// The standard types are known by their members, since a Sluice file need not include the headers that declare them.
#ifndef SLUICE_DETAIL_WEIGHT_HPP
#define SLUICE_DETAIL_WEIGHT_HPP

#include <sluice/detail/abi.hpp>
#include <sluice/detail/rules.hpp>

#include <string_view>
#include <type_traits>
#include <utility>

namespace sluice::detail {

inline constexpr Heap no_heap{};
inline constexpr Heap weighed_heap{true, false};
inline constexpr Heap unknown_heap{false, true};

template <class T>
constexpr bool is_standard() noexcept {
  return std::string_view(__PRETTY_FUNCTION__).find("T = std::") != std::string_view::npos;
}

/// Strings and vectors.
template <class T>
inline constexpr bool is_buffer = false;
template <template <class...> class Container, class Value, class... Rest>
inline constexpr bool is_buffer<Container<Value, Rest...>> = requires(const Container<Value, Rest...>& buffer) {
  buffer.get_allocator();
  buffer.capacity();
  requires std::is_same_v<decltype(buffer.data()), const Value*>;
  requires sizeof(buffer) <= 4 * sizeof(void*);  // NOLINT(bugprone-sizeof-container): it holds no values itself
};

// Generated code declares a function for each record that its elements hold, as in
//
//     template <class T> requires is_named<T, int T::Frame::*> Members<&T::id, &T::pixels> members_of(Sized<32>);
//
// A class has its own name as a member. Going by that needs no declaration of the class, so it serves local classes,
// templates and those in plain headers alike.
template <class T, class MemberPointer>
inline constexpr bool is_named = std::is_same_v<int T::*, MemberPointer>;
template <auto... Pointers>
struct Members {};
template <std::size_t Size>
struct Sized {};
template <class T>
void members_of() = delete;

/// No more values of a container are weighed than this. They stand for the others.
inline constexpr std::size_t most_weighed_values = 64;

/// A type that nests deeper than this, as a tree does, is not weighed.
inline constexpr int deepest_weighed_type = 8;

/// Has the `heap` of a type and, if that is weighed, a function `bytes` that looks at up to so many nested values.
template <class T, int Depth>
struct Weigher {
  static constexpr bool is_small_and_plain = std::is_trivially_copyable_v<T> && alignof(T) < alignof(void*);
  static constexpr Heap heap =
      std::is_arithmetic_v<T> || std::is_enum_v<T> || is_small_and_plain ? no_heap : unknown_heap;
};

/// Durations, points in time and complex numbers.
template <class T, int Depth>
  requires(is_standard<T>() && std::is_trivially_copyable_v<T> &&
           (requires { typename T::rep; } || requires(T number) { number.imag(); }))
struct Weigher<T, Depth> {
  static constexpr Heap heap = no_heap;
};

template <class T, int Depth = 0>
constexpr Heap heap_of() noexcept {
  if constexpr (Depth <= deepest_weighed_type && requires { sizeof(T); }) {
    return Weigher<std::remove_cv_t<T>, Depth + 1>::heap;
  } else {
    return unknown_heap;
  }
}

template <int Depth = 0, class T>
std::size_t heap_bytes_of([[maybe_unused]] const T& element,
                          [[maybe_unused]] std::size_t values = most_weighed_values) noexcept {
  if constexpr (heap_of<T, Depth>().is_weighed) {
    return Weigher<std::remove_cv_t<T>, Depth + 1>::bytes(element, values);
  } else {
    return 0;
  }
}

/// What `count` values own, by a sample: evenly spread if they lie side by side, and otherwise the first ones.
template <class Value, int Depth, class Iterator>
std::size_t heap_bytes_from([[maybe_unused]] Iterator next, [[maybe_unused]] std::size_t count,
                            [[maybe_unused]] std::size_t values) noexcept {
  if constexpr (heap_of<Value, Depth>().is_weighed) {
    const std::size_t sample = count < values ? count : values;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < sample; ++i) {
      if constexpr (std::is_pointer_v<Iterator>) {
        bytes += heap_bytes_of<Depth>(next[i * count / sample], values / sample);
      } else {
        bytes += heap_bytes_of<Depth>(*next++, values / sample);
      }
    }
    return sample == count ? bytes : bytes / sample * count;
  } else {
    return 0;
  }
}

template <class T, int Depth>
  requires is_buffer<T>
struct Weigher<T, Depth> {
  using Value = typename T::value_type;
  static constexpr Heap heap = weighed_heap | heap_of<Value, Depth>();

  static std::size_t bytes(const T& buffer, std::size_t values) noexcept {
    return (buffer.capacity() * sizeof(Value)) + heap_bytes_from<Value, Depth>(buffer.data(), buffer.size(), values);
  }
};

/// The other containers.
template <class T, int Depth>
  requires(!is_buffer<T> && is_standard<T>() &&
           requires(const T& container) {
             container.get_allocator();
             container.size();
             container.begin();
           })
struct Weigher<T, Depth> {
  using Value = typename T::value_type;
  static constexpr Heap heap = weighed_heap | heap_of<Value, Depth>();

  static std::size_t bytes(const T& container, std::size_t values) noexcept {
    if constexpr (requires(T& bits) { bits.flip(); }) {
      return container.capacity() / 8;
    } else {
      constexpr bool has_nodes = !requires { container.begin() + 1; };
      constexpr std::size_t each = sizeof(Value) + (has_nodes ? (3 * sizeof(void*)) + allocation_overhead : 0);
      return (container.size() * each) + heap_bytes_from<Value, Depth>(container.begin(), container.size(), values);
    }
  }
};

// NOLINTBEGIN(modernize-avoid-c-arrays): a member may be one
template <class Value, std::size_t Count, int Depth>
struct Weigher<Value[Count], Depth> {
  static constexpr Heap heap = heap_of<Value, Depth>();

  static std::size_t bytes(const Value (&array)[Count], std::size_t values) noexcept {
    return heap_bytes_from<Value, Depth>(+array, Count, values);
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

template <template <class, std::size_t> class Array, class Value, std::size_t Count, int Depth>
  requires(is_standard<Array<Value, Count>>() && requires { &Array<Value, Count>::fill; })
struct Weigher<Array<Value, Count>, Depth> {
  static constexpr Heap heap = heap_of<Value, Depth>();

  static std::size_t bytes(const Array<Value, Count>& array, std::size_t values) noexcept {
    return heap_bytes_from<Value, Depth>(array.data(), Count, values);
  }
};

template <template <class> class Optional, class Value, int Depth>
  requires(is_standard<Optional<Value>>() && requires { &Optional<Value>::has_value; })
struct Weigher<Optional<Value>, Depth> {
  static constexpr Heap heap = heap_of<Value, Depth>();

  static std::size_t bytes(const Optional<Value>& optional, std::size_t values) noexcept {
    return optional.has_value() ? heap_bytes_of<Depth>(*optional, values) : 0;
  }
};

/// A `unique_ptr` with the usual deleter. An object that cannot move holds a lock or an atomic, so another thread may
/// be changing it.
template <template <class, class> class Pointer, class Value, class Deleter, int Depth>
  requires(is_standard<Pointer<Value, Deleter>>() && is_standard<Deleter>() && std::is_empty_v<Deleter> &&
           UniquePointer<Pointer<Value, Deleter>> && !heap_of<Value, Depth>().is_suspected &&
           !std::is_polymorphic_v<Value> && std::is_move_constructible_v<Value>)
struct Weigher<Pointer<Value, Deleter>, Depth> {
  static constexpr Heap heap = weighed_heap;

  static std::size_t bytes(const Pointer<Value, Deleter>& pointer, std::size_t values) noexcept {
    return pointer ? sizeof(Value) + heap_bytes_of<Depth>(*pointer, values) : 0;
  }
};

/// Pairs, tuples and variants.
template <template <class...> class Whole, class... Parts, int Depth>
  requires(is_standard<Whole<Parts...>>() &&
           (requires { std::tuple_size<Whole<Parts...>>::value; } ||
            requires { &Whole<Parts...>::valueless_by_exception; }))
struct Weigher<Whole<Parts...>, Depth> {
  static constexpr Heap heap = (std::is_reference_v<Parts> || ...)
                                   ? unknown_heap
                                   : (no_heap | ... | heap_of<std::remove_reference_t<Parts>, Depth>());

  static std::size_t bytes(const Whole<Parts...>& whole, std::size_t values) noexcept {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      if constexpr (requires { whole.index(); }) {
        return ((whole.index() == Index ? heap_bytes_of<Depth>(get<Index>(whole), values) : 0) + ...);
      } else {
        return (heap_bytes_of<Depth>(get<Index>(whole), values) + ...);
      }
    }(std::index_sequence_for<Parts...>());
  }
};

template <class Pointer>
struct MemberType;
template <class Member, class Class>
struct MemberType<Member Class::*> : std::type_identity<Member> {};

template <class T, int Depth, class List>
struct RecordWeigher {
  static constexpr Heap heap = unknown_heap;
};
template <class T, int Depth, auto... Pointers>
  requires(std::is_member_object_pointer_v<decltype(Pointers)> && ...)
struct RecordWeigher<T, Depth, Members<Pointers...>> {
  static constexpr Heap heap = (no_heap | ... | heap_of<typename MemberType<decltype(Pointers)>::type, Depth>());

  static std::size_t bytes(const T& record, std::size_t values) noexcept {
    return (heap_bytes_of<Depth>(record.*Pointers, values) + ...);
  }
};

template <class T, int Depth>
  requires(std::is_class_v<T> && !is_buffer<T> && !is_standard<T>() && requires { members_of<T>(Sized<sizeof(T)>()); })
struct Weigher<T, Depth> : RecordWeigher<T, Depth, decltype(members_of<T>(Sized<sizeof(T)>()))> {};

}  // namespace sluice::detail

#endif
