#include "tools/support/command.hpp"

#include <filesystem>

#include "tools/support/crash.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

void flush_output() {
  llvm::outs().flush();
  if (const std::error_code error = llvm::outs().error()) {
    llvm::outs().clear_error();
    fail("cannot write to standard output: {}", error.message());
  }
}

int report_failure(Reporter& reporter, Status status, const std::string& text) {
  frontend::Diagnostics diagnostics;
  if (!text.empty()) diagnostics.error({}, "{}", text);
  reporter.show(std::move(diagnostics));
  return static_cast<int>(status);
}

}  // namespace

int run_command(const Words& words, int (*command)(const Words&, Reporter&)) {
  report_crashes();
  Reporter reporter;
  int status = 0;
  try {
    status = command(words, reporter);
    flush_output();
  } catch (const Failure& failure) {
    status = report_failure(reporter, failure.status, failure.what());
  } catch (const std::filesystem::filesystem_error& error) {
    status = report_failure(reporter, Status::usage_error,
                            fmt::format("cannot use '{}': {}", error.path1().string(), error.code().message()));
  } catch (const Interrupted& interruption) {
    status = status_after(interruption.signal);
  }
  reporter.finish();
  return status;
}

}  // namespace sluice::tools
