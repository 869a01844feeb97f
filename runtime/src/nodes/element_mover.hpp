// The innermost loops of the routers that deal and join single elements, compiled once for each common size.
#pragma once

#include <sluice/detail/abi.hpp>

#include <cstring>

namespace sluice::detail {

template <std::size_t Size>
struct CopyBytes {
  static constexpr std::size_t size = Size;
  void operator()(char* to, const char* from) const noexcept { std::memcpy(to, from, Size); }
};

/// It leaves the elements that it has moved from to be destroyed.
struct MoveAny {
  std::size_t size;
  Construct move;
  void operator()(char* to, char* from) const noexcept {
    move != nullptr ? move(to, from) : void(std::memcpy(to, from, size));
  }
};

/// Whether elements are better handed on where they lie: they are large, or their moves could fail.
inline bool stays_in_place(const ElementType* type) noexcept {
  constexpr std::size_t largest_moved = 512;
  return type != nullptr && (type->size > largest_moved || type->move_may_throw);
}

/// Calls `loop` with a function that moves one element, and returns its result.
template <class Loop>
auto with_mover(const ElementType* type, const Loop& loop) {
  if (type == nullptr) return loop(MoveAny{0, nullptr});
  if (type->move == nullptr && type->size == 4) return loop(CopyBytes<4>());
  if (type->move == nullptr && type->size == 8) return loop(CopyBytes<8>());
  if (type->move == nullptr && type->size == 16) return loop(CopyBytes<16>());
  return loop(MoveAny{type->size, type->move});
}

}  // namespace sluice::detail
