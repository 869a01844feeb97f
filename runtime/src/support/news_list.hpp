// A set of items that any thread may add to without a lock, and that one thread at a time empties, oldest first.
// It never allocates. The items that were added since the last collect() form a Treiber stack.
#pragma once

#include <utility>

#include "sync.hpp"

namespace sluice::detail {

template <class T>
struct NewsLink {
  Atomic<bool> is_listed = false;
  T* next = nullptr;
};

template <class T, NewsLink<T> T::* Link>
class NewsList {
 public:
  /// Whoever takes the item afterwards sees what the caller wrote before, even if it was listed already.
  void add(T& item) noexcept {
    if ((item.*Link).is_listed.exchange(true)) return;
    do {
      (item.*Link).next = added_;
    } while (!added_.compare_exchange((item.*Link).next, &item));
  }

  /// Makes what was added so far visible to front() and pop().
  void collect() noexcept {
    if (added_ == nullptr) return;
    T* const newest = added_.exchange(nullptr);
    T* oldest = nullptr;
    for (T* item = newest; item != nullptr;) {
      T* const older = std::exchange((item->*Link).next, oldest);
      oldest = std::exchange(item, older);
    }
    (first_ != nullptr ? (last_->*Link).next : first_) = oldest;
    last_ = newest;
  }

  T* front() const noexcept { return first_; }

  T* pop() noexcept {
    T* const item = first_;
    if (item == nullptr) return nullptr;
    first_ = (item->*Link).next;
    (item->*Link).is_listed.exchange(false);
    return item;
  }

  bool empty() const noexcept { return first_ == nullptr && added_ == nullptr; }

 private:
  Atomic<T*> added_ = nullptr;
  T* first_ = nullptr;
  T* last_ = nullptr;
};

}  // namespace sluice::detail
