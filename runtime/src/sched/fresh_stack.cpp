#include "fresh_stack.hpp"

#include <sluice/detail/writer.hpp>

#include <exception>

#include "../support/environment.hpp"
#include "../support/platform.hpp"
#include "runtime.hpp"

namespace sluice::detail {
namespace {

/// An endless recursion should overflow its stack, and not fill the machine's memory.
constexpr int most_stacks = 100;

thread_local int stacks_beneath = 0;

struct Continuation {
  const std::function<void()>& code;
  int stacks = stacks_beneath + 1;
  Environment environment{};
  SignalMask signal_mask = SignalMask::of_this_thread();
  std::exception_ptr failure = nullptr;
};

void* run_continuation(void* argument) {
  auto& continuation = *static_cast<Continuation*>(argument);
  stacks_beneath = continuation.stacks;
  continuation.signal_mask.apply();
  const Environment::Scope environment(continuation.environment);
  try {
    continuation.code();
  } catch (...) {
    continuation.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

bool run_on_fresh_stack(const std::function<void()>& code) {
  Continuation continuation{code};
  pthread_t thread{};
  if (stacks_beneath == most_stacks || start_thread(thread, run_continuation, &continuation) != 0) return false;
  if (current_worker != nullptr) Runtime::get().pool.lend(*current_worker);
  join_thread(thread);
  if (current_worker != nullptr) Runtime::get().pool.reclaim(*current_worker);
  continuation.environment.collect_flags();
  if (continuation.failure) std::rethrow_exception(continuation.failure);
  return true;
}

void descend(void (*run)(void* context), void* context) {
  if (has_stack_room()) return run(context);
  require(run_on_fresh_stack([=] { run(context); }), "a value is nested too deeply to be sent to another rank");
}

}  // namespace sluice::detail
