// The lock behind `synchronized`.
#ifndef SLUICE_DETAIL_SYNCHRONIZED_HPP
#define SLUICE_DETAIL_SYNCHRONIZED_HPP

#include <sluice/detail/rules.hpp>

#include <typeinfo>

namespace sluice::detail {

/// Gives `type` if some base of that class may have an address of its own, and otherwise null.
const std::type_info* if_bases_lie_apart(const std::type_info* type) noexcept;

/// In a handler for a pointer: the type that it points to.
const std::type_info* pointee_of_current_exception() noexcept;

/// The run-time description of a class, which lists its bases. Null if the compiler's flags rule all of them out.
template <class T>
const std::type_info* description_of() noexcept {
#if defined(__cpp_rtti)
  return &typeid(T);
#elif defined(__cpp_exceptions)
  try {  // even under -fno-rtti, a type is described if it is thrown
    throw static_cast<T*>(nullptr);
  } catch (...) {
    return pointee_of_current_exception();
  }
#else
  return nullptr;
#endif
}

/// What `synchronized` locks: an object, and those of its bases that lie at other addresses. A base that is not
/// polymorphic cannot find the object around it, so the two exclude each other only if the object takes both locks.
struct LockTarget {
  const volatile void* whole;  // the complete object, as far as it can be found
  const volatile void* object = nullptr;
  const std::type_info* type = nullptr;  // of `object`; null if all its bases start where it does
};

template <class T>
LockTarget target_at(T* object) noexcept {
  if constexpr (std::is_class_v<T>) {
    static const std::type_info* const type = if_bases_lie_apart(description_of<std::remove_cv_t<T>>());
    if constexpr (std::is_polymorphic_v<T>) {
      return {dynamic_cast<const volatile void*>(object), object, type};
    } else {
      return {object, object, type};
    }
  } else {
    return {object};
  }
}

template <class T>
LockTarget lock_target(T& object) noexcept {
  if constexpr (std::is_pointer_v<T>) {
    return target_at(object);
  } else if constexpr (UniquePointer<std::remove_cv_t<T>> || SharedPointer<std::remove_cv_t<T>>) {
    return target_at(object.get());
  } else {
    return target_at(__builtin_addressof(object));
  }
}

/// Stands for a class in its static `synchronized` members.
template <class Class>
inline char class_lock = 0;

/// Holds the re-entrant lock of one object. Locks live in a table, so objects keep their layout.
class Synchronized {
 public:
  template <class T>
  explicit Synchronized(T&& object)  // NOLINT(bugprone-forwarding-reference-overload): never copied
  {
    acquire(lock_target(object));
  }
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;
  ~Synchronized() { release(); }

  struct ObjectLock;

 protected:
  void release() noexcept;

 private:
  struct BaseLocks;

  void acquire(const LockTarget& target);

  ObjectLock* lock_ = nullptr;
  BaseLocks* base_locks_ = nullptr;
};

}  // namespace sluice::detail

#endif
