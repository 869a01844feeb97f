// How much memory an element owns, for the byte budget of its statement. It is known for strings, vectors of plain
// values, and pairs of those. For any other type the runtime goes by the growth of the process.
#ifndef SLUICE_DETAIL_WEIGHT_HPP
#define SLUICE_DETAIL_WEIGHT_HPP

#include <sluice/detail/abi.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace sluice::detail {

/// Strings and vectors are known by their shape, since a Sluice file need not include the headers that declare them.
template <class T>
inline constexpr bool is_buffer = false;
template <template <class...> class Container, class Value, class... Rest>
inline constexpr bool is_buffer<Container<Value, Rest...>> = requires(const Container<Value, Rest...>& buffer) {
  buffer.get_allocator();
  buffer.capacity();
  requires std::is_same_v<decltype(buffer.data()), const Value*>;
  requires sizeof(buffer) <= 4 * sizeof(void*);  // NOLINT(bugprone-sizeof-container): it holds no values itself
};

template <class T>
inline constexpr bool is_pair = false;
template <class First, class Second>
inline constexpr bool is_pair<std::pair<First, Second>> = true;

template <class T>
constexpr ElementType::Heap heap_of() noexcept {
  using Heap = ElementType::Heap;
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> ||
                (std::is_trivially_copyable_v<T> && alignof(T) < alignof(void*))) {
    return Heap::none;
  } else if constexpr (is_buffer<T>) {
    return std::is_trivially_copyable_v<typename T::value_type> ? Heap::weighed : Heap::unknown;
  } else if constexpr (is_pair<T>) {
    constexpr Heap first = heap_of<std::remove_cv_t<typename T::first_type>>();
    constexpr Heap second = heap_of<std::remove_cv_t<typename T::second_type>>();
    return first > second ? first : second;
  } else {
    return Heap::unknown;
  }
}

/// The iterator that std::vector has in libstdc++, which tells it from a class that is derived from it or is like it.
template <class StringIterator, class Vector>
struct VectorIterator {};
template <template <class, class> class Iterator, class Pointer, class String, class Vector>
struct VectorIterator<Iterator<Pointer, String>, Vector> {
  using Type = Iterator<typename Vector::value_type*, Vector>;
};

/// Freeing memory that another thread has allocated is slow. So the reader of a small string or vector leaves it in its
/// slot, and the writer destroys it when it next fills that slot. Nothing can tell, with the standard allocator.
template <class T>
inline constexpr bool is_reclaimed = requires {
  requires is_buffer<T> && std::is_trivially_copyable_v<typename T::value_type>;
  requires std::is_same_v<typename T::allocator_type, std::allocator<typename T::value_type>>;
  requires std::is_same_v<typename T::iterator, typename VectorIterator<std::string::iterator, T>::Type>;
};
template <class Letter>
inline constexpr bool is_reclaimed<std::basic_string<Letter>> = true;

inline constexpr std::size_t largest_reclaimed_bytes = 256;

/// For a type whose heap is not unknown.
template <class T>
std::size_t heap_bytes_of([[maybe_unused]] const T& element) noexcept {
  if constexpr (is_buffer<T>) {
    return element.capacity() * sizeof(typename T::value_type);
  } else if constexpr (is_pair<T>) {
    return heap_bytes_of(element.first) + heap_bytes_of(element.second);
  } else {
    return 0;
  }
}

}  // namespace sluice::detail

#endif
