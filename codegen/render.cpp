#include "codegen/render.hpp"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

namespace sluice::codegen {
namespace {

using frontend::Offset;
using Segment = frontend::EditedText::Segment;

/// Columns beyond this are not kept, since padding a very long line for each edit would be quadratic.
constexpr unsigned last_kept_column = 512;

class Renderer {
 public:
  Renderer(const frontend::SyntaxTree& tree, bool keeps_columns)
      : tree_(tree), file_(*tree.file), keeps_columns_(keeps_columns) {}

  std::string render(const frontend::EditedText& edited) {
    output_ = fmt::format("#line 1 {}\n", string_literal(file_.path()));
    for (std::size_t i = 0; i < edited.segments.size(); ++i) {
      const Segment& segment = edited.segments[i];
      const std::size_t end = i + 1 < edited.segments.size() ? edited.segments[i + 1].begin : edited.text.size();
      const std::string_view text = std::string_view(edited.text).substr(segment.begin, end - segment.begin);
      if (segment.kind == Segment::Kind::kept) {
        add_kept(text, segment.origin);
      } else if (segment.kind == Segment::Kind::copied) {
        output_ += text;
        lost_line_ = lost_line_ || text.find_first_of("\r\n") != std::string_view::npos;
      } else {
        add_inserted(text, segment.origin);
      }
    }
    if (!output_.ends_with('\n')) output_ += '\n';
    return std::move(output_);
  }

 private:
  /// What follows its own lines must count as the user's line again, or a debugger would show a later one.
  void add_inserted(std::string_view text, Offset origin) {
    const std::size_t rest = text.rfind('\n') + 1;
    output_ += text.substr(0, rest);
    if (rest > 0) set_line(origin);
    output_ += text.substr(rest);
  }

  void add_kept(std::string_view text, Offset origin) {
    const std::size_t word = text.find_first_not_of(" \t");
    const bool has_code = word != std::string_view::npos && text[word] != '\r' && text[word] != '\n';
    const unsigned column = file_.position(origin).column;
    const std::size_t written = output_.size() - (output_.find_last_of("\r\n") + 1);
    if (lost_line_ || (keeps_columns_ && has_code && column <= last_kept_column && written != column - 1)) {
      if (set_line(origin)) output_.append(std::min(column, last_kept_column) - 1, ' ');
    }

    // The C++ compiler may skip a branch in which lines were added, so the count is set again behind each.
    const auto end = static_cast<Offset>(origin + text.size());
    auto directive =
        std::ranges::lower_bound(tree_.directives, origin, {}, [](const auto& each) { return each.range.begin; });
    for (; directive != tree_.directives.end() && directive->range.end < end; ++directive) {
      if (!directive->ends_branch || !has_added_lines_ || directive->next_line > end) continue;
      output_ += file_.text({origin, directive->next_line});
      origin = directive->next_line;
      set_line(origin);
    }
    output_ += file_.text({origin, end});
  }

  /// Starts a line that counts as the one that holds `offset`, if its number is known.
  bool set_line(Offset offset) {
    lost_line_ = false;
    unsigned line = file_.position(offset).line;
    const auto later = std::ranges::upper_bound(tree_.numberings, offset, {}, &frontend::LineNumbering::from);
    if (later != tree_.numberings.begin()) {
      const auto& [from, first] = later[-1];
      if (!first) return false;
      line = *first + (line - file_.position(from).line);
    }
    if (!output_.ends_with('\n')) output_ += '\n';
    output_ += fmt::format("#line {}\n", line);
    has_added_lines_ = true;
    return true;
  }

  const frontend::SyntaxTree& tree_;
  const frontend::SourceFile& file_;
  bool keeps_columns_;
  std::string output_;
  bool lost_line_ = false;
  bool has_added_lines_ = false;
};

}  // namespace

std::string render(const frontend::SyntaxTree& tree, const frontend::EditedText& edited, bool keeps_columns) {
  return Renderer(tree, keeps_columns).render(edited);
}

std::string string_literal(std::string_view text) {
  const bool is_utf8 = llvm::json::isUTF8(text);
  std::string literal = "\"";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (character == '"' || character == '\\' || character == '?') {
      literal += {'\\', character};
    } else if (byte < ' ' || (byte > '~' && !is_utf8)) {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      literal += character;
    }
  }
  return literal + '"';
}

}  // namespace sluice::codegen
