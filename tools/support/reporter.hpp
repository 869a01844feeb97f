// Shows diagnostics on standard error: as text at once, or as one SARIF log when the command is done.
#pragma once

#include <optional>

#include "frontend/basic/diagnostics.hpp"

namespace sluice::tools {

class Reporter {
 public:
  void use_sarif() { uses_sarif_ = is_keeping_ = true; }
  /// From now on they are only kept, for the caller to show.
  frontend::Diagnostics& keep() { return is_keeping_ = true, kept_; }

  void show(frontend::Diagnostics diagnostics);
  /// Shows them, and fails if there is an error among them.
  void report(frontend::Diagnostics diagnostics);
  /// About no place in the source.
  void warn(std::string text);
  void finish();

  /// All that has been shown so far, in each form that a later command may want. Empty if there was nothing.
  std::string transcript() const;
  /// Shows a transcript again, in place of any diagnostics of this command's own.
  void replay(std::string_view transcript);

 private:
  bool uses_sarif_ = false;
  bool is_keeping_ = false;
  frontend::Diagnostics kept_;  // all of them
};

/// Its text, if there is one.
std::optional<std::string> first_error(const frontend::Diagnostics& diagnostics);

}  // namespace sluice::tools
