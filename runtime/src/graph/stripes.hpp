// A graph's lock and its queues of ready nodes, both cut into one stripe for each thread.
//
// To run a batch, a thread locks only its own stripe, whose cache line no other thread wants unless it has run out of
// work and comes to steal. To start, end or cancel a node, it locks all stripes. Then no other thread is in the
// runtime's code for this graph, so those rare and intricate events see it standing still. This is Linux's "big reader"
// lock.
//
// The whole lock is taken in the order of the stripes. A thief, which holds its own, only tries for another.
// A teleport's lock and the runtime's come before any stripe, and the pool's comes after.
#pragma once

#include "node.hpp"

namespace sluice::detail {

using NodeList = IntrusiveList<Node, &Node::links>;

struct alignas(cache_line) Stripe {
  Stripe() = default;
  Stripe(const Stripe&) = delete;
  Stripe& operator=(const Stripe&) = delete;
  ~Stripe() { delete next.load(); }

  /// Routers go to the front: they are quick, and feed the others.
  void enqueue(Node& node) noexcept;
  void dequeue(Node& node) noexcept;

  /// Looks only near both ends, since a graph may have thousands of ready nodes that the caller must not run.
  template <class Predicate>
  Node* find_ready(const Predicate& is_wanted, int reach = 32) const {
    Node* early = ready.front();
    for (int i = 0; early != nullptr && i < reach; ++i, early = early->links.next) {
      if (is_wanted(*early)) return early;
    }
    Node* late = early != nullptr ? ready.back() : nullptr;
    for (int i = 0; late != nullptr && i < reach; ++i, late = late->links.previous) {
      if (is_wanted(*late)) return late;
    }
    return nullptr;
  }

  Mutex mutex;
  NodeList ready;
  NodeList running;
  Stripe* compared = nullptr;  // the other stripe whose queue was last compared with this one
  Atomic<int> users = 0;

  alignas(cache_line) Atomic<Time> oldest = never;  // since when the first ready node has waited

  // Idle threads poll this line.
  alignas(cache_line) Atomic<unsigned> offers = 0;  // counts the times that its user has left ready nodes to others
  Atomic<Stripe*> next = nullptr;
};

class Stripes {
 public:
  class Iterator {
   public:
    explicit Iterator(Stripe* stripe) noexcept : stripe_(stripe) {}
    Stripe& operator*() const noexcept { return *stripe_; }
    void operator++() noexcept { stripe_ = stripe_->next; }
    bool operator==(const Iterator&) const = default;

   private:
    Stripe* stripe_;
  };

  Iterator begin() const noexcept { return Iterator(&first_); }
  static Iterator end() noexcept { return Iterator(nullptr); }
  Stripe& first() const noexcept { return first_; }
  Stripe& after(const Stripe& stripe) const noexcept {
    Stripe* const next = stripe.next;
    return next != nullptr ? *next : first_;
  }

  /// Gives the calling thread, which holds none of the lock, a stripe while it lives. A graph starts with one, and gets
  /// more as threads come, so a brief statement pays for no more than it uses.
  class Seat {
   public:
    explicit Seat(Stripes& stripes) noexcept;
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() { stripe_->users.fetch_sub(1); }

    Stripe& stripe() const noexcept { return *stripe_; }

   private:
    Stripe* stripe_ = nullptr;
  };

  // These need no lock.
  bool has_ready() const noexcept { return oldest() != never; }
  Time oldest() const noexcept;
  unsigned offers() const noexcept;

  /// While this is set, every Lock is whole. It changes only under the whole lock.
  bool is_serial = false;

 private:
  mutable Stripe first_;
};

/// A thread's hold on a graph's lock.
class Lock {
 public:
  enum Extent : std::uint8_t { own_stripe, whole };

  Lock(Stripes& stripes, Stripe& own, Extent extent) noexcept : stripes_(stripes), own_(own), extent_(extent) {
    lock();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (held == this) unlock();
  }

  void lock() noexcept;
  void unlock() noexcept;
  /// Lets go of the lock on the way, so the caller has to look at the graph afresh.
  void upgrade() noexcept;
  void downgrade() noexcept;

  bool is_whole() const noexcept { return is_whole_; }
  Stripe& own() const noexcept { return own_; }

  /// Takes a ready node out of its queue: from the thread's own, unless another's has waited much longer or is the only
  /// one with a node that is wanted.
  template <class Predicate>
  Node* take_ready(const Predicate& is_wanted) {
    constexpr std::chrono::microseconds unfair_wait{50};
    Stripe& other = *(own_.compared = &stripes_.after(own_.compared != nullptr ? *own_.compared : own_));
    Node* node = other.oldest.load() < own_.oldest.load() - unfair_wait ? take_from(other, is_wanted) : nullptr;
    for (Stripe* stripe = &own_; node == nullptr;) {
      node = take_from(*stripe, is_wanted);
      stripe = &stripes_.after(*stripe);
      if (stripe == &own_) break;
    }
    return node;
  }

  /// Calls `visit` with a stripe's lock, unless another thread keeps that for long.
  template <class Visit>
  void try_with(Stripe& stripe, const Visit& visit) {
    if (is_whole_ || &stripe == &own_) return visit();
    if (!stripe.mutex.try_lock_briefly()) return;
    const std::lock_guard guard(stripe.mutex, std::adopt_lock);
    visit();
  }

  /// The calling thread's. It holds that of one graph at most.
  static inline thread_local Lock* held = nullptr;

 private:
  template <class Predicate>
  Node* take_from(Stripe& stripe, const Predicate& is_wanted) {
    Node* node = nullptr;
    if (stripe.oldest.load() == never) return nullptr;
    try_with(stripe, [&] {
      node = stripe.find_ready(is_wanted);
      if (node != nullptr) stripe.dequeue(*node);
    });
    return node;
  }

  void take_all() noexcept;

  Stripes& stripes_;
  Stripe& own_;
  Extent extent_;
  bool is_whole_ = false;
  Stopwatch stopwatch_;
};

inline bool holds_whole_lock() noexcept { return Lock::held != nullptr && Lock::held->is_whole(); }

}  // namespace sluice::detail
