#include "environment.hpp"

#include <pthread.h>

#include <cstring>
#include <initializer_list>
#include <utility>

namespace sluice::detail {
namespace {

/// The rounding, trapping and flush-to-zero modes. Reading a whole fenv_t would take ten times as long.
std::uint64_t floating_point_modes() noexcept {
  std::uint64_t control = 0;
#if defined(__SSE__)
  constexpr unsigned exception_flags = 0x3f;
  control = __builtin_ia32_stmxcsr() & ~exception_flags;
#elif defined(__aarch64__)
  __asm__ __volatile__("mrs %0, fpcr" : "=r"(control));
#endif
  return (control << 32U) | static_cast<unsigned>(std::fegetround());
}

locale_t thread_locale() noexcept { return uselocale(nullptr); }

}  // namespace

Environment::Environment(const Environment* earlier) noexcept
    : modes_(floating_point_modes()), locale_(thread_locale()) {
  if (earlier != nullptr && earlier->modes_ == modes_) {
    floating_point_ = earlier->floating_point_;
  } else {
    std::fegetenv(&floating_point_);
  }
}

Environment::Scope::Scope(const Environment& wanted) noexcept : wanted_(wanted) {
  if (floating_point_modes() == wanted.modes_ && thread_locale() == wanted.locale_) return;
  Saved& saved = saved_.emplace(Saved{{}, uselocale(wanted.locale_)});
  std::fegetenv(&saved.floating_point);
  std::fesetenv(&wanted.floating_point_);
  clear_flags();  // which its caller may have cleared since
}

Environment::Scope::~Scope() {
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  if ((raised & ~wanted_.raised_flags_.load(std::memory_order_relaxed)) != 0)
    wanted_.raised_flags_.fetch_or(raised, std::memory_order_relaxed);
  if (!saved_) return;
  std::fesetenv(&saved_->floating_point);
  uselocale(saved_->locale);
}

void Environment::collect_flags() const noexcept {
  const int missing = raised_flags_.load(std::memory_order_relaxed) & ~std::fetestexcept(FE_ALL_EXCEPT);
  if (missing != 0) std::feraiseexcept(missing);
}

void Environment::clear_flags() noexcept {
  if (std::fetestexcept(FE_ALL_EXCEPT) != 0) std::feclearexcept(FE_ALL_EXCEPT);
}

SignalMask SignalMask::of_this_thread() noexcept {
  SignalMask mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask.blocked_);
  return mask;
}

SignalMask SignalMask::of_idle_thread() noexcept {
  SignalMask mask;
  sigfillset(&mask.blocked_);
  for (const int synchronous : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPIPE, SIGXFSZ})
    sigdelset(&mask.blocked_, synchronous);
  return mask;
}

bool SignalMask::operator==(const SignalMask& other) const noexcept {
  return std::memcmp(&blocked_, &other.blocked_, sizeof(blocked_)) == 0;
}

void SignalMask::apply() const noexcept { pthread_sigmask(SIG_SETMASK, &blocked_, nullptr); }

void BorrowedSignalMask::take() noexcept {
  if (!std::exchange(is_taken_, true)) callers_.apply();
}

void BorrowedSignalMask::give_back() noexcept {
  if (std::exchange(is_taken_, false)) SignalMask::of_idle_thread().apply();
}

}  // namespace sluice::detail
