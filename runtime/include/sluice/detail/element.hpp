// Typed access to channels: the loops and stores that run for every element.
#ifndef SLUICE_DETAIL_ELEMENT_HPP
#define SLUICE_DETAIL_ELEMENT_HPP

#include <sluice/detail/abi.hpp>
#include <sluice/detail/reclaim.hpp>
#include <sluice/detail/rules.hpp>
#include <sluice/detail/weight.hpp>

#include <new>
#include <type_traits>

namespace sluice::detail {

template <class To, class From>
void construct_from(void* to, void* from) {
  ::new (to) To(static_cast<From&&>(*static_cast<std::remove_reference_t<From>*>(from)));
}

template <class T>
void destroy_elements(void* first, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) static_cast<T*>(first)[i].~T();
}

/// Is done with an element in a channel.
template <class T>
SLUICE_INLINE inline void discard_element(T& element) noexcept {
  if constexpr (is_reclaimed<T>) {
    if (heap_bytes_of(element) > largest_reclaimed_bytes) T().swap(element);
  } else {
    element.~T();
  }
}

template <class T>
void discard_elements(void* first, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) discard_element(static_cast<T*>(first)[i]);
}

template <class T>
void take_lines_of_buffers(void* first, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    T& buffer = static_cast<T*>(first)[i];
    take_cache_lines(buffer.data(), buffer.size() * sizeof(typename T::value_type));
  }
}

template <class T>
std::size_t weigh_element(const void* element) noexcept {
  return heap_bytes_of(*static_cast<const T*>(element));
}

template <class T>
inline constexpr bool is_plain_bytes = std::is_trivially_copyable_v<T> && std::is_trivially_move_constructible_v<T>;

template <class T>
constexpr ElementType describe_element() {
  // NOLINTBEGIN(bugprone-sizeof-expression): an element may be a pointer
  if constexpr (is_plain_bytes<T>) {
    return {sizeof(T), alignof(T), heap_of<T>()};
  } else {
    ElementType type{sizeof(T),
                     alignof(T),
                     heap_of<T>(),
                     nullptr,
                     !std::is_nothrow_move_constructible_v<T>,
                     construct_from<T, T>,
                     discard_elements<T>};
    if constexpr (heap_of<T>().is_weighed) type.weigh = weigh_element<T>;
    if constexpr (is_reclaimed<T>) {
      type.reclaim = destroy_elements<T>;
      type.take_heap_lines = take_lines_of_buffers<T>;
    }
    return type;
  }
  // NOLINTEND(bugprone-sizeof-expression)
}

template <class T>
inline constexpr ElementType element_description = describe_element<T>();

template <class T>
inline constexpr const ElementType* element_type = &element_description<T>;
template <>
inline constexpr const ElementType* element_type<void> = nullptr;

/// `guess` is the position that the writer expects. Checking it is a branch that the processor predicts, whereas using
/// the outlet's would make each push wait for the store of the one before.
template <class T, class Value>
SLUICE_INLINE inline bool append(Outlet& outlet, Position& guess, Value&& value) {
  Position position = is_plain_bytes<T> ? guess : outlet.written;
  if constexpr (is_plain_bytes<T>) {
    __asm__("" : "+r"(position));  // or the compiler would see that both branches give the same
    if (guess != outlet.written) [[unlikely]] {
      position = outlet.written;
      __asm__ volatile("");  // or it would choose with no branch
    }
  }
  // NOLINTNEXTLINE(bugprone-sizeof-expression,performance-no-int-to-ptr): the origin may lie outside any object
  void* const slot = reinterpret_cast<void*>(outlet.origin + static_cast<std::uintptr_t>(position * sizeof(T)));
  if constexpr (is_reclaimed<T>) {
    if (position == outlet.stale && position < outlet.stale_end) {
      static_cast<T*>(slot)->~T();
      ++outlet.stale;
    }
  }
  // GCC loses track of which alternative a variant holds, and would warn that the others are not initialised.
  if constexpr (!std::is_trivially_copyable_v<T> && requires { value.valueless_by_exception(); })
    __asm__ volatile("" : : "r"(__builtin_addressof(value)) : "memory");
  [[maybe_unused]] const T* const element = ::new (slot) T(static_cast<Value&&>(value));
  bool is_heavy = false;
  if constexpr (heap_of<T>().is_weighed) {
    const std::size_t bytes = heap_bytes_of(*element);
    outlet.heap_bytes += bytes;
    is_heavy = bytes >= heavy_element_bytes;
  }
  guess = ++position;
  __atomic_store_n(&outlet.written, position, __ATOMIC_RELEASE);
  const Position limit = __atomic_load_n(&outlet.limit, __ATOMIC_RELAXED);
  if (position < limit && !is_heavy) [[likely]] {
    return true;
  }
  return overflow(outlet);
}

/// The range of a work block. It destroys each element after its action, however that ends.
/// It covers a Batch; or it waits for batch after batch of an Instance. A brief sink needs no tracker, which would keep
/// its loop from being vectorised.
template <class Reference, class Source = Batch, bool IsTracked = true>
class Elements {
  using T = std::remove_reference_t<Reference>;
  static constexpr bool pulls = std::is_same_v<Source, Instance>;

 public:
  struct End {};

  class Iterator {
   public:
    explicit Iterator(Source& source) noexcept : source_(source) { load(); }
    Iterator(const Iterator&) = delete;
    Iterator& operator=(const Iterator&) = delete;

    ~Iterator() {
      if (next_ != end_) {
        batch().interrupted = true;
        drop();
      }
      store();
    }

    Reference operator*() const noexcept { return static_cast<Reference>(*next_); }

    SLUICE_INLINE void operator++() noexcept {
      drop();
      if (!IsTracked || tracker_ == nullptr) return;
      if (tracker_->marks != nullptr) tracker_->mark();
      if (!tracker_->reach(reinterpret_cast<std::uintptr_t>(next_))) [[unlikely]] {
        end_ = next_;
      }
    }

    bool operator!=(End /*end*/) {
      if constexpr (pulls) {
        if (next_ == end_) {
          store();
          const bool more = refill(source_);
          load();
          return more;
        }
      }
      return next_ != end_;
    }

   private:
    SLUICE_INLINE void drop() noexcept {
      if (is_reclaimed<T> && batch().is_in_channel) return discard_element(*next_++);
      (next_++)->~T();
    }
    Batch& batch() const noexcept {
      if constexpr (pulls) {
        return source_.batch;
      } else {
        return source_;
      }
    }
    void load() noexcept {
      next_ = static_cast<T*>(static_cast<void*>(batch().next));
      end_ = static_cast<T*>(static_cast<void*>(batch().end));
      tracker_ = batch().tracker;
    }
    void store() noexcept { batch().next = static_cast<char*>(static_cast<void*>(next_)); }

    Source& source_;
    T* next_ = nullptr;
    T* end_ = nullptr;
    Tracker* tracker_ = nullptr;
  };

  explicit Elements(Source& source) noexcept : source_(source) {}
  Iterator begin() const noexcept { return Iterator(source_); }
  End end() const noexcept { return {}; }

 private:
  Source& source_;
};

/// An element is moved from, unless the work block's variable is an lvalue reference.
template <class T, class Variable>
using ElementAs = std::conditional_t<std::is_lvalue_reference_v<Variable>, std::add_lvalue_reference_t<T>,
                                     std::add_rvalue_reference_t<T>>;

/// An element as the value to make a `To` from. A routed variant gives its alternative.
template <class To, class From>
decltype(auto) converted(From& element) noexcept {
  if constexpr (AlternativeOf<To, From>) {
    return static_cast<To&&>(*get_if<To>(__builtin_addressof(element)));
  } else {
    return static_cast<From&&>(element);
  }
}

/// Starts the stage that stands between two streams whose types connect.
template <class From, class To>
void start_conversion(Recipe& /*recipe*/, Instance& instance) {
  instance.act = [](Instance& self) {
    Position guess = 0;
    for (From&& element : Elements<From&&>(self.batch)) {
      if (!append<To>(*self.outlet, guess, converted<To>(element))) return;
    }
    self.batch.returned = false;
  };
}

}  // namespace sluice::detail

#endif
