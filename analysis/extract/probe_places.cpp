#include "analysis/extract/probe_places.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace sluice::analysis {

ProbePlaces::ProbePlaces(const frontend::Checker& checker, const frontend::UnitFile& file, frontend::Range function)
    : checker_(checker), file_(file) {
  const std::string_view text = file.source().text();
  clang::Lexer lexer({}, checker.context().getLangOpts(), text.data(), text.data() + function.begin,
                     text.data() + text.size());
  Gap gap;
  int words_in_directive = 0;
  for (frontend::Offset end = function.begin; end < function.end;) {
    clang::Token token{};
    lexer.LexFromRawLexer(token);
    if (token.is(clang::tok::eof)) break;
    end = static_cast<frontend::Offset>(lexer.getBufferLocation() - text.data());
    if (token.isAtStartOfLine()) words_in_directive = 0;
    if (words_in_directive == 0 && !(token.isAtStartOfLine() && token.is(clang::tok::hash))) {
      gaps_[end - token.getLength()] = std::exchange(gap, {end, false, 0});
    } else if (++words_in_directive == 2 && token.is(clang::tok::raw_identifier)) {
      const llvm::StringRef word = token.getRawIdentifier();
      gap.has_pragma |= word == "pragma";
      if (word.starts_with("if") && gap.open_conditionals >= 0) ++gap.open_conditionals;
      if (word == "endif" || (word.starts_with("el") && gap.open_conditionals == 0)) --gap.open_conditionals;
    }
  }
}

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
  const auto next = gaps_.lower_bound(offset);  // OpenMP's statements start in their directives
  if (next == gaps_.end() || next->second.begin == 0) return std::nullopt;
  const Gap& gap = next->second;
  // A pragma is about the statement behind it, and a macro there may be one.
  if (kind == Probe::Kind::statement && !llvm::StringRef("{};:]").contains(text[gap.begin - 1])) return std::nullopt;
  if (gap.has_pragma && gap.open_conditionals != 0) return std::nullopt;
  if (gap.has_pragma) offset = gap.begin;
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
