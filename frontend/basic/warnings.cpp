#include "frontend/basic/warnings.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace sluice::frontend {

WarningLevels::Outcome WarningLevels::apply(std::string_view flag) {
  llvm::StringRef name = flag;
  is_silent_ |= name == "-w";
  if (name == "-Werror" || name == "-Wno-error") all_are_errors_ = name == "-Werror";
  if (!name.consume_front("-W")) return Outcome::not_ours;
  const bool is_negated = name.consume_front("no-");
  const bool is_about_errors = name.consume_front("error=");
  if (!name.starts_with("sluice")) return Outcome::not_ours;

  Outcome outcome = Outcome::unknown;
  for (auto [warning, level] : llvm::zip(all_warnings, levels_)) {
    if (name != llvm::StringRef(warning.name) && name != "sluice") continue;
    if (is_about_errors) level.is_error = !is_negated;
    if (!is_about_errors || !is_negated) level.is_on = !is_negated;
    outcome = Outcome::taken;
  }
  return outcome;
}

bool WarningLevels::is_enabled(Warning warning) const {
  return levels_[static_cast<std::size_t>(warning)].is_on && !is_silent_;
}

void WarningLevels::enforce(Diagnostics& diagnostics) const {
  const auto flag_of = [](const WarningInfo& warning) { return fmt::format("-W{}", warning.name); };
  for (const auto& [warning, level] : llvm::zip(all_warnings, levels_)) {
    if (!level.is_on || is_silent_)
      std::erase_if(diagnostics.list(),
                    [flag = flag_of(warning)](const Diagnostic& each) { return each.flag == flag; });
  }
  for (Diagnostic& diagnostic : diagnostics.list()) {
    for (const auto& [warning, level] : llvm::zip(all_warnings, levels_)) {
      const bool is_it = diagnostic.severity == Severity::warning && diagnostic.flag == flag_of(warning);
      if (is_it && level.is_error.value_or(all_are_errors_)) diagnostic.severity = Severity::error;
    }
  }
}

}  // namespace sluice::frontend
