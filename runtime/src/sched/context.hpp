// Which filter the calling thread is running, and whether it is cancelled.
#pragma once

#include <sluice/detail/abi.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <stop_token>
#include <utility>

#include "latch.hpp"

namespace sluice::detail {

/// A cancellation flag whose std::stop_source exists only once a filter asks for a token.
class Cancellation {
 public:
  enum class Cause : std::uint8_t { none, consumers_stopped, failure };

  /// Also counts as requested when `outer` is.
  explicit Cancellation(Cancellation* outer = nullptr) noexcept : outer_(outer) {}
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;
  ~Cancellation();

  /// Before any other use.
  void inherit_failure_of(Cancellation& outer) noexcept {
    outer_ = &outer;
    inherited_ = Cause::failure;
  }

  bool requested() const noexcept { return has_cause(Cause::consumers_stopped); }
  bool is_due_to_failure() const noexcept { return has_cause(Cause::failure); }
  std::stop_token token();

  /// Sets the flag. The caller stops the returned source once it holds no lock, since that runs the
  /// program's callbacks.
  [[nodiscard]] std::stop_source request(Cause cause) noexcept;

  /// Clears the flag. The filter must not be running.
  void reset() noexcept;

 private:
  struct Source;

  bool has_cause(Cause least) const noexcept;

  Cancellation* outer_;
  Cause inherited_ = Cause::consumers_stopped;  // the least cause of `outer_` that counts
  std::atomic<Cause> cause_ = Cause::none;
  std::atomic<Source*> source_ = nullptr;
};

struct Context {
  Instance* instance = nullptr;
  const Context* outer = nullptr;  // of the filter whose statement started this one
  Cancellation* cancellation = nullptr;
  std::exception_ptr* failure = nullptr;
  Latch* latch = nullptr;
  int replica_index = 0;
  int replica_count = 1;
  const void* origin = nullptr;  // for a debugger, in a loop: an address on the stack that runs its statement
};

/// The innermost filter on this thread, or null.
inline thread_local const Context* current_context = nullptr;

class ContextScope {
 public:
  explicit ContextScope(const Context& context) noexcept : outer_(std::exchange(current_context, &context)) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { current_context = outer_; }

 private:
  const Context* outer_;
};

}  // namespace sluice::detail
