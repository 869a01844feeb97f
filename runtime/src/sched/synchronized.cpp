#include "synchronized.hpp"

#include <sluice/detail/synchronized.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "../support/sync.hpp"
#include "bases.hpp"

namespace sluice::detail {

/// The lock of one object, for as long as a thread holds or wants it. Then it serves another object.
struct Synchronized::ObjectLock {
  // Guarded by the bucket's mutex.
  const volatile void* address = nullptr;
  int users = 0;
  ObjectLock* next = nullptr;

  Mutex mutex;

  // Used by the holder alone.
  int entries = 0;
  ObjectLock* held_before = nullptr;
};

namespace {

using ObjectLock = Synchronized::ObjectLock;

struct alignas(64) Bucket {
  Mutex mutex;
  ObjectLock* locks = nullptr;
};

thread_local ObjectLock* last_held = nullptr;

Bucket& bucket_of(const volatile void* address) {
  constexpr std::size_t bucket_count = 509;
  static auto* const buckets = new std::array<Bucket, bucket_count>;  // never destroyed, like the runtime
  return (*buckets)[reinterpret_cast<std::uintptr_t>(address) % bucket_count];
}

ObjectLock& find_or_add(const volatile void* address) {
  Bucket& bucket = bucket_of(address);
  const std::lock_guard guard(bucket.mutex);
  ObjectLock* found = nullptr;
  for (ObjectLock* lock = bucket.locks; lock != nullptr; lock = lock->next) {
    if (lock->address == address) {
      found = lock;
      break;
    }
    if (lock->users == 0) found = lock;
  }
  if (found == nullptr) {
    found = new ObjectLock;
    found->next = std::exchange(bucket.locks, found);
  }
  if (found->users++ == 0) found->address = address;
  return *found;
}

void forget(ObjectLock& lock) {
  const std::lock_guard guard(bucket_of(lock.address).mutex);
  --lock.users;
}

enum class Patience : std::uint8_t { none, endless };

ObjectLock* find_held(const volatile void* address) noexcept {
  ObjectLock* lock = last_held;
  while (lock != nullptr && lock->address != address) lock = lock->held_before;
  return lock;
}

/// Returns null if another thread holds the lock and the caller will not wait.
ObjectLock* enter(const volatile void* address, Patience patience) {
  ObjectLock* lock = find_held(address);
  if (lock == nullptr) {
    lock = &find_or_add(address);
    if (patience == Patience::endless) {
      lock->mutex.lock();
    } else if (!lock->mutex.try_lock()) {
      forget(*lock);
      return nullptr;
    }
    lock->held_before = std::exchange(last_held, lock);
  }
  ++lock->entries;
  return lock;
}

void unlock(ObjectLock& lock) noexcept {
  ObjectLock** link = &last_held;
  while (*link != &lock) link = &(*link)->held_before;  // a Guard may let go out of turn
  *link = lock.held_before;
  lock.mutex.unlock();
}

void leave(ObjectLock& lock) noexcept {
  if (--lock.entries > 0) return;
  unlock(lock);
  forget(lock);
}

}  // namespace

/// The locks of an object whose bases have addresses of their own.
struct Synchronized::BaseLocks {
  BaseLocks() = default;
  BaseLocks(const BaseLocks&) = delete;
  BaseLocks& operator=(const BaseLocks&) = delete;
  ~BaseLocks() { leave_all(); }

  /// Two threads that hold different bases and both want the whole object would wait for each other. So the later one
  /// lets go of its bases until it has the whole, as it would on a condition variable.
  void enter_object(const std::vector<const volatile void*>& addresses) {
    const auto held_already = static_cast<std::size_t>(std::ranges::count_if(addresses, find_held));
    if (held_already == 0 || held_already == addresses.size()) return enter_all(addresses);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a name that no object has
    const auto* const turn = reinterpret_cast<const void*>(~reinterpret_cast<std::uintptr_t>(addresses[0]));
    if (ObjectLock* const first = enter(turn, Patience::none)) {
      const std::unique_ptr<ObjectLock, decltype([](ObjectLock* lock) { leave(*lock); })> guard(first);
      return enter_all(addresses);
    }
    std::vector<std::pair<ObjectLock*, int>> given_up;
    given_up.reserve(held_already);
    for (const volatile void* address : addresses) {
      if (ObjectLock* const lock = find_held(address)) {
        given_up.emplace_back(lock, std::exchange(lock->entries, 0));
        unlock(*lock);
      }
    }
    [&]() noexcept { enter_all(addresses); }();  // the callers could not go on without their locks
    for (const auto& [lock, entries] : given_up) {
      lock->entries += entries;
      forget(*lock);
    }
  }

  /// As std::lock does, it keeps none that it has taken while it waits for another. So a thread that is in a member of
  /// a base, and calls one of the derived class, does not deadlock with a thread that comes from outside.
  void enter_all(std::vector<const volatile void*> addresses) {
    held.reserve(addresses.size());
    while (held.size() < addresses.size()) {
      ObjectLock* const lock = enter(addresses[held.size()], held.empty() ? Patience::endless : Patience::none);
      if (lock != nullptr) {
        held.push_back(lock);
      } else {
        std::swap(addresses[0], addresses[held.size()]);
        leave_all();
      }
    }
  }

  void leave_all() noexcept {
    for (; !held.empty(); held.pop_back()) leave(*held.back());
  }

  std::vector<ObjectLock*> held;
};

void Synchronized::acquire(const LockTarget& target) {
  if (target.whole == nullptr) throw Error("'synchronized' was given a null pointer");
  if (target.type == nullptr) {
    lock_ = enter(target.whole, Patience::endless);
  } else {
    std::vector<const volatile void*> addresses{target.whole};
    list_bases(target.object, *target.type, addresses);
    auto locks = std::make_unique<BaseLocks>();
    locks->enter_object(addresses);
    base_locks_ = locks.release();
  }
  ++synchronized_depth;
}

void Synchronized::release() noexcept {
  if (lock_ == nullptr && base_locks_ == nullptr) return;
  --synchronized_depth;
  delete std::exchange(base_locks_, nullptr);
  if (lock_ != nullptr) leave(*std::exchange(lock_, nullptr));
}

}  // namespace sluice::detail
