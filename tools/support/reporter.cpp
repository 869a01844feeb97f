#include "tools/support/reporter.hpp"

#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

#include "frontend/basic/sarif.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

/// Stands between the forms in a transcript. No source holds it.
constexpr char transcript_separator = '\0';

bool wants_colours() { return llvm::sys::Process::StandardErrHasColors() && !llvm::sys::Process::GetEnv("NO_COLOR"); }

}  // namespace

void Reporter::show(frontend::Diagnostics diagnostics) {
  if (!is_keeping_) {
    llvm::errs().enable_colors(wants_colours());
    print(diagnostics, llvm::errs());
  }
  kept_.append(std::move(diagnostics));
}

std::string Reporter::transcript() const {
  if (kept_.list().empty()) return "";
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const bool is_coloured : {false, true}) {
    out.enable_colors(is_coloured);
    print(kept_, out);
    out << transcript_separator;
  }
  print_sarif(kept_, SLUICE_VERSION, out);
  return text;
}

void Reporter::replay(std::string_view transcript) {
  if (transcript.empty()) return;
  const auto [plain, rest] = llvm::StringRef(transcript).split(transcript_separator);
  const auto [coloured, sarif] = rest.split(transcript_separator);
  const llvm::StringRef text = wants_colours() ? coloured : plain;
  llvm::errs() << (std::exchange(uses_sarif_, false) ? sarif : text);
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

std::optional<std::string> first_error(const frontend::Diagnostics& diagnostics) {
  const auto error = std::ranges::find(diagnostics.list(), frontend::Severity::error, &frontend::Diagnostic::severity);
  return error != diagnostics.list().end() ? std::optional(error->text) : std::nullopt;
}

}  // namespace sluice::tools
