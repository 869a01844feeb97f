#include "tools/driver/reporter.hpp"

#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

#include "frontend/sarif.hpp"
#include "tools/driver/failure.hpp"

namespace sluice::driver {

void Reporter::show(frontend::Diagnostics diagnostics) {
  if (is_keeping_) return kept_.append(std::move(diagnostics));
  llvm::errs().enable_colors(llvm::sys::Process::StandardErrHasColors() && !llvm::sys::Process::GetEnv("NO_COLOR"));
  print(diagnostics, llvm::errs());
}

void Reporter::report(frontend::Diagnostics diagnostics) {
  const bool has_errors = diagnostics.has_errors();
  show(std::move(diagnostics));
  if (has_errors) throw Failure(Status::program_error, "");
}

void Reporter::warn(std::string text) {
  frontend::Diagnostics diagnostics;
  diagnostics.add({frontend::Severity::warning, {}, std::move(text), {}, {}, {}});
  show(std::move(diagnostics));
}

void Reporter::finish() {
  is_keeping_ = false;
  if (std::exchange(uses_sarif_, false)) print_sarif(kept_, SLUICE_VERSION, llvm::errs());
}

}  // namespace sluice::driver
