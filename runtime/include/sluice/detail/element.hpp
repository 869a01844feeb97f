// Typed access to channels: the loops and stores that run for every element.
#ifndef SLUICE_DETAIL_ELEMENT_HPP
#define SLUICE_DETAIL_ELEMENT_HPP

#include <sluice/detail/abi.hpp>

#include <new>
#include <type_traits>

namespace sluice::detail {

template <class To, class From>
void construct_from(void* to, void* from) {
  ::new (to) To(static_cast<From&&>(*static_cast<std::remove_reference_t<From>*>(from)));
}

template <class T>
void destroy_at(void* element) noexcept {
  static_cast<T*>(element)->~T();
}

template <class T>
inline constexpr bool is_plain_bytes = std::is_trivially_copyable_v<T> && std::is_trivially_move_constructible_v<T>;

template <class T>
constexpr ElementType describe_element() {
  // NOLINTBEGIN(bugprone-sizeof-expression): an element may be a pointer
  if constexpr (is_plain_bytes<T>) {
    return {sizeof(T), alignof(T), nullptr, nullptr};
  } else {
    return {sizeof(T), alignof(T), construct_from<T, T>, destroy_at<T>};
  }
  // NOLINTEND(bugprone-sizeof-expression)
}

template <class T>
inline constexpr ElementType element_description = describe_element<T>();

template <class T>
inline constexpr const ElementType* element_type = &element_description<T>;
template <>
inline constexpr const ElementType* element_type<void> = nullptr;

/// `guess` is where the writer expects the cursor. Checking it is a branch that the processor predicts, whereas using
/// the cursor would make each push wait for the store of the one before.
template <class T, class Value>
SLUICE_INLINE inline bool append(Outlet& outlet, char*& guess, Value&& value) {
  char* slot = is_plain_bytes<T> ? guess : outlet.cursor;
  if constexpr (is_plain_bytes<T>) {
    __asm__("" : "+r"(slot));  // or the compiler would see that both branches give the cursor
    if (guess != outlet.cursor) [[unlikely]] {
      slot = outlet.cursor;
      __asm__ volatile("");  // or it would choose with no branch
    }
  }
  ::new (static_cast<void*>(slot)) T(static_cast<Value&&>(value));
  char* const cursor = slot + sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  guess = cursor;
  __atomic_store_n(&outlet.cursor, cursor, __ATOMIC_RELEASE);
  const char* const limit = __atomic_load_n(&outlet.limit, __ATOMIC_RELAXED);
  if (reinterpret_cast<std::size_t>(cursor) < reinterpret_cast<std::size_t>(limit)) [[likely]] {
    return true;
  }
  return overflow(outlet);
}

/// The range of a work block. It destroys each element after its action, however that ends.
/// It covers a Batch; or it waits for batch after batch of an Instance.
template <class Reference, class Source = Batch>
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
        ++*this;
      }
      store();
    }

    Reference operator*() const noexcept { return static_cast<Reference>(*next_); }
    void operator++() noexcept { (next_++)->~T(); }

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
    }
    void store() noexcept { batch().next = static_cast<char*>(static_cast<void*>(next_)); }

    Source& source_;
    T* next_ = nullptr;
    T* end_ = nullptr;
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

/// Starts the stage that stands between two streams whose types connect.
template <class From, class To>
void start_conversion(Recipe& /*recipe*/, Instance& instance) {
  instance.act = [](Instance& self) {
    char* guess = nullptr;
    for (From&& element : Elements<From&&>(self.batch)) {
      if (!append<To>(*self.outlet, guess, static_cast<From&&>(element))) return;
    }
    self.batch.returned = false;
  };
}

}  // namespace sluice::detail

#endif
