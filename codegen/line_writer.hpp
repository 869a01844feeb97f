// Collects generated text, and wraps what Sluice has added to a normal width. Each new line gets a #line directive, so
// it still counts as the user's line.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::codegen {

class LineWriter {
 public:
  /// How a line goes on after a break.
  struct Continuation {
    std::optional<unsigned> line;  // nothing if a later directive sets the count right anyway
    std::size_t indent = 0;
  };

  /// Text that is never broken.
  void add(std::string_view text);
  /// Part of one line, which may be broken between statements and between arguments.
  void add_breakable(std::string_view text, Continuation continuation);
  /// The current line has reached text whose column must stay.
  void forbid_breaks() { breaks_.clear(); }

  std::size_t column() const { return text_.size() - line_start_; }
  bool has_wrapped() const { return has_wrapped_; }
  std::string take() { return std::move(text_); }

 private:
  /// A blank at which the current line could end.
  struct Break {
    std::size_t offset;
    bool ends_statement;
    Continuation continuation;
  };

  void wrap();

  std::string text_;
  std::size_t line_start_ = 0;
  std::vector<Break> breaks_;
  bool has_wrapped_ = false;
};

}  // namespace sluice::codegen
