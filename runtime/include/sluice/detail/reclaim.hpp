// Which elements are destroyed by the thread that made them.
#ifndef SLUICE_DETAIL_RECLAIM_HPP
#define SLUICE_DETAIL_RECLAIM_HPP

#include <sluice/detail/weight.hpp>

#include <string>

namespace sluice::detail {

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
  requires std::is_same_v<decltype(std::declval<T&>().data()), typename T::value_type*>;
  requires std::is_same_v<typename T::allocator_type, std::allocator<typename T::value_type>>;
  requires std::is_same_v<typename T::iterator, typename VectorIterator<std::string::iterator, T>::Type>;
};
template <class Letter>
inline constexpr bool is_reclaimed<std::basic_string<Letter>> = true;

inline constexpr std::size_t largest_reclaimed_bytes = 256;

}  // namespace sluice::detail

#endif
