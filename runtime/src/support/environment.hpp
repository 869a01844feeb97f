// What a filter's code can observe of its thread, apart from thread_local variables. A statement records it from the
// thread that reaches it, and every other thread takes it on while it runs that statement's code.
#pragma once

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <optional>

namespace sluice::detail {

/// The floating-point environment and the locale of the thread that constructs it.
class Environment {
 public:
  /// `earlier` is one that the thread may well have still, which is quicker to compare than to read anew.
  explicit Environment(const Environment* earlier = nullptr) noexcept;

  /// Gives the calling thread an environment while it lives. If the thread has it already, that takes nanoseconds.
  class Scope {
   public:
    explicit Scope(const Environment& wanted) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    struct Saved {
      std::fenv_t floating_point;
      locale_t locale;
    };

    const Environment& wanted_;
    std::optional<Saved> saved_;
  };

  /// Raises, on the calling thread, the floating-point exception flags that code in a Scope has left raised.
  void collect_flags() const noexcept;

  /// For a thread of the runtime, before it works for another caller: forgets the flags of the last.
  static void clear_flags() noexcept;

 private:
  std::fenv_t floating_point_{};
  std::uint64_t modes_;
  locale_t locale_;
  mutable std::atomic<int> raised_flags_ = 0;
};

/// The signals that a thread blocks. It is apart from Environment, since reading or setting it is a system call.
class SignalMask {
 public:
  static SignalMask of_this_thread() noexcept;

  /// That of the runtime's threads while they run none of the program's code: they leave to the program all signals
  /// but those that their own instructions cause.
  static SignalMask of_idle_thread() noexcept;

  bool operator==(const SignalMask& other) const noexcept;
  void apply() const noexcept;

 private:
  sigset_t blocked_{};
};

/// Gives a thread of the runtime a caller's signal mask from take() until give_back(), or until it is destroyed.
class BorrowedSignalMask {
 public:
  explicit BorrowedSignalMask(const SignalMask& callers) noexcept : callers_(callers) {}
  BorrowedSignalMask(const BorrowedSignalMask&) = delete;
  BorrowedSignalMask& operator=(const BorrowedSignalMask&) = delete;
  ~BorrowedSignalMask() { give_back(); }

  void take() noexcept;
  void give_back() noexcept;

 private:
  const SignalMask& callers_;
  bool is_taken_ = false;
};

/// The scheduler's system calls, and the filters that it runs on the same thread, must not show in a filter's errno.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = value_; }

 private:
  int value_ = errno;
};

}  // namespace sluice::detail
