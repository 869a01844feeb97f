#include "tools/profile/expression.hpp"

#include <llvm/ADT/StringExtras.h>

namespace sluice::profile {

using llvm::StringRef;

std::optional<std::vector<StringRef>> split_at_commas(StringRef text) {
  std::vector<StringRef> parts;
  std::size_t start = 0;
  std::string closers;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    const std::size_t opener = StringRef("([{").find(next);
    const bool is_separator = next == '\'' && i > 0 && llvm::isHexDigit(text[i - 1]);
    if (next == '\n' || next == '\r') return std::nullopt;
    if (quote != 0) {
      i += next == '\\' ? 1 : 0;
      if (next == quote) quote = 0;
    } else if (next == '"' || (next == '\'' && !is_separator)) {
      quote = next;
    } else if (opener != StringRef::npos) {
      closers += ")]}"[opener];
    } else if (!closers.empty() && next == closers.back()) {
      closers.pop_back();
    } else if (closers.empty() && next == ',') {
      parts.push_back(text.slice(std::exchange(start, i + 1), i).trim());
    } else if (StringRef(closers.empty() ? ")]}#\\;" : ")]}#\\").contains(next) || text.substr(i, 2) == "//" ||
               text.substr(i, 2) == "/*") {
      return std::nullopt;
    }
  }
  parts.push_back(text.substr(start).trim());
  return closers.empty() && quote == 0 ? std::optional(parts) : std::nullopt;
}

}  // namespace sluice::profile
