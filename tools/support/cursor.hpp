// Steps through the words of a command line.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <span>

#include "tools/support/failure.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

/// A length of time, as the value of a flag or a key.
inline double parse_seconds(llvm::StringRef flag, const std::string& text) {
  constexpr double longest = 1e8;
  llvm::StringRef number = text;
  double unit = 1;
  if (number.consume_back("ms")) {
    unit = 1e-3;
  } else if (number.consume_back("h")) {
    unit = 3600;
  } else if (number.consume_back("m") || number.consume_back("min")) {
    unit = 60;
  } else {
    number.consume_back("s");
  }
  double count = 0;
  const bool is_valid = !number.getAsDouble(count) && count > 0 && count * unit < longest;
  if (!is_valid) fail("'{}' takes a time such as 90s, 20m or 8h, not '{}'", flag.str(), text);
  return count * unit;
}

class Cursor {
 public:
  explicit Cursor(const Words& words) : words_(words) {}

  bool at_end() const { return next_ == words_.size(); }
  llvm::StringRef peek() const { return words_[next_]; }
  std::string take() { return words_[next_++]; }
  std::span<const std::string> rest() const { return std::span(words_).subspan(next_); }
  void skip(std::size_t count) { next_ += count; }
  bool take_if(llvm::StringRef flag) { return peek() == flag && (++next_, true); }

  /// The value of `flag` if that is next, whether it is joined to it or follows.
  std::optional<std::string> take_value(llvm::StringRef flag) {
    llvm::StringRef word = peek();
    if (!word.consume_front(flag)) return std::nullopt;
    const bool is_long = flag.starts_with("--");
    if (is_long && !word.empty() && !word.starts_with("=")) return std::nullopt;
    ++next_;
    if (word.empty() && !at_end()) return take();
    if (is_long) word.consume_front("=");
    if (word.empty()) fail("'{}' needs a value", flag.str());
    return word.str();
  }

  /// The same for a length of time.
  std::optional<double> take_seconds(llvm::StringRef flag) {
    const std::optional<std::string> text = take_value(flag);
    return text ? std::optional(parse_seconds(flag, *text)) : std::nullopt;
  }

 private:
  const Words& words_;
  std::size_t next_ = 0;
};

}  // namespace sluice::tools
