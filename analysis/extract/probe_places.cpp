#include "analysis/extract/probe_places.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace sluice::analysis {

bool ProbePlaces::starts_in_text(clang::SourceLocation location) const {
  const clang::ASTContext& context = checker_.context();
  const clang::SourceManager& sources = context.getSourceManager();
  return checker_.locator().spot(sources.getExpansionLoc(location)).file == &file_ &&
         (location.isFileID() || clang::Lexer::isAtStartOfMacroExpansion(location, sources, context.getLangOpts()));
}

frontend::Range ProbePlaces::text_of(clang::SourceRange range) const {
  const clang::SourceManager& sources = checker_.context().getSourceManager();
  const frontend::Place place = checker_.locator().place(sources.getExpansionRange(range).getAsRange());
  return place.file == file_.syntax.file ? place.range : frontend::Range();
}

std::optional<Probe> ProbePlaces::before(const clang::Stmt& statement, Probe::Kind kind) const {
  if (!starts_in_text(statement.getBeginLoc())) return std::nullopt;
  frontend::Offset offset = text_of(statement.getBeginLoc()).begin;
  const llvm::StringRef text = file_.source().text();
  // Sluice's own attributes are not in the view.
  for (const frontend::Range attribute : llvm::reverse(file_.syntax.attributes)) {
    if (attribute.end <= offset && text.slice(attribute.end, offset).trim(" \t\r\n]").empty())
      offset = static_cast<frontend::Offset>(text.take_front(attribute.begin + 2).rfind("[["));
  }
  const llvm::StringRef earlier = text.take_front(offset).rtrim();
  const llvm::StringRef last_line = earlier.substr(earlier.rfind('\n') + 1).ltrim();
  if (last_line.starts_with("#") && last_line.contains("pragma")) return std::nullopt;  // it is about the statement
  return Probe{kind, {offset, offset}};
}

std::optional<Probe> ProbePlaces::inside(const clang::Stmt* block) const {
  if (!llvm::isa_and_nonnull<clang::CompoundStmt>(block)) return std::nullopt;
  const clang::SourceLocation brace = block->getBeginLoc();
  if (!brace.isFileID() || !starts_in_text(brace) || is_inserted(brace)) return std::nullopt;
  const frontend::Offset offset = text_of(brace).end;
  return Probe{Probe::Kind::statement, {offset, offset}};
}

std::optional<Probe> ProbePlaces::around(const clang::Expr* expression, Probe::Kind kind) const {
  if (expression == nullptr) return std::nullopt;
  const clang::ASTContext& context = checker_.context();
  const clang::SourceLocation first = expression->getBeginLoc();
  const clang::SourceLocation last = expression->getEndLoc();
  if (!starts_in_text(first) || is_inserted(first) || is_inserted(last) ||
      (last.isMacroID() &&
       !clang::Lexer::isAtEndOfMacroExpansion(last, context.getSourceManager(), context.getLangOpts())))
    return std::nullopt;
  const frontend::Range range = text_of({first, last});
  return range.empty() ? std::nullopt : std::optional(Probe{kind, range});
}

}  // namespace sluice::analysis
