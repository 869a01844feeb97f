// Where in one file's own text a probe can stand.
#pragma once

#include <map>
#include <optional>

#include "analysis/profile/source_flow.hpp"
#include "frontend/sema/checker.hpp"

namespace sluice::analysis {

/// Each function gives nothing for code in the middle of a macro, in another file, or that only the view has.
class ProbePlaces {
 public:
  ProbePlaces(const frontend::Checker& checker, const frontend::UnitFile& file, frontend::Range function);

  std::optional<Probe> before(const clang::Stmt& statement, Probe::Kind kind) const;
  std::optional<Probe> inside(const clang::Stmt* block) const;
  std::optional<Probe> around(const clang::Expr* expression, Probe::Kind kind) const;

  /// The text of some code, with the whole of each macro. Empty if it is in another file.
  frontend::Range text_of(clang::SourceRange range) const;
  bool is_inserted(clang::SourceLocation location) const { return checker_.locator().spot(location).is_inserted; }

 private:
  /// What lies between a token and the one before it.
  struct Gap {
    frontend::Offset begin = 0;
    bool has_pragma = false;
    int open_conditionals = 0;  // not 0 if the gap crosses the border of an #if's branch
  };

  bool starts_in_text(clang::SourceLocation location) const;

  const frontend::Checker& checker_;
  const frontend::UnitFile& file_;
  std::map<frontend::Offset, Gap> gaps_;  // by the starts of the tokens behind them
};

}  // namespace sluice::analysis
