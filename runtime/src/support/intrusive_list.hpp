// A doubly linked list that never allocates, so that scheduling cannot fail for lack of memory.
#pragma once

#include <cstddef>

namespace sluice::detail {

template <class T>
struct ListLinks {
  T* previous = nullptr;
  T* next = nullptr;
};

template <class T, ListLinks<T> T::* Links>
class IntrusiveList {
 public:
  class Iterator {
   public:
    explicit Iterator(T* item) noexcept : item_(item) {}
    T& operator*() const noexcept { return *item_; }
    void operator++() noexcept { item_ = (item_->*Links).next; }
    bool operator==(const Iterator&) const = default;

   private:
    T* item_;
  };

  Iterator begin() const noexcept { return Iterator(first_); }
  Iterator end() const noexcept { return Iterator(nullptr); }
  T* front() const noexcept { return first_; }
  T* back() const noexcept { return last_; }
  bool empty() const noexcept { return first_ == nullptr; }
  std::size_t size() const noexcept { return size_; }

  void push_front(T& item) noexcept { insert(item, nullptr, first_); }
  void push_back(T& item) noexcept { insert(item, last_, nullptr); }

  void remove(T& item) noexcept {
    const auto [previous, next] = item.*Links;
    (previous != nullptr ? (previous->*Links).next : first_) = next;
    (next != nullptr ? (next->*Links).previous : last_) = previous;
    --size_;
  }

 private:
  friend struct Layout;

  void insert(T& item, T* previous, T* next) noexcept {
    item.*Links = {previous, next};
    (previous != nullptr ? (previous->*Links).next : first_) = &item;
    (next != nullptr ? (next->*Links).previous : last_) = &item;
    ++size_;
  }

  T* first_ = nullptr;
  T* last_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace sluice::detail
