#include "tools/support/crash.hpp"

#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

std::uintptr_t stack_overflow_begin = 0;
std::uintptr_t stack_overflow_end = 0;

/// The process is lost anyway, so this uses a stream, which a handler could not safely do otherwise.
void explain_crash(int signal, siginfo_t* fault, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  if (signal == SIGSEGV && address >= stack_overflow_begin && address < stack_overflow_end) {
    llvm::errs() << "sluice: error: an expression or statement is nested too deeply to be checked\n";
    _exit(static_cast<int>(Status::program_error));
  }
  constexpr unsigned patience_in_seconds = 5;  // Clang's entries may allocate, and the heap may be locked
  alarm(patience_in_seconds);
  llvm::errs() << "sluice: internal error: " << sigdescr_np(signal) << '\n';
  for (const auto* entry = static_cast<const llvm::PrettyStackTraceEntry*>(llvm::SavePrettyStackState());
       entry != nullptr; entry = entry->getNextEntry()) {
    llvm::errs() << "  ";
    entry->print(llvm::errs());
  }
  llvm::errs() << "This is a fault of Sluice " SLUICE_VERSION
                  ". Please report it to the project's issue tracker, with "
                  "this text,\nthe command, and the files that it names.\n";
  (void)std::raise(signal);  // the handler was reset on entry
}

}  // namespace

void report_crashes() {
  static std::array<char, std::size_t{256} << 10U> handlers_stack;
  const stack_t stack{handlers_stack.data(), 0, handlers_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = explain_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigaction(signal, &action, nullptr);
}

void expect_stack_overflow(std::uintptr_t begin, std::uintptr_t end) {
  stack_overflow_begin = begin;
  stack_overflow_end = end;
}

}  // namespace sluice::tools
