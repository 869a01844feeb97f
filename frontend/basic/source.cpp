#include "frontend/basic/source.hpp"

#include <algorithm>
#include <utility>

namespace sluice::frontend {

SourceFile::SourceFile(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  line_starts_.push_back(text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  for (Offset i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) line_starts_.push_back(i + 1);
  }
}

LineColumn SourceFile::position(Offset offset) const {
  offset = std::max(offset, start());
  const auto next_line = std::ranges::upper_bound(line_starts_, offset);
  return {static_cast<unsigned>(next_line - line_starts_.begin()), offset - next_line[-1] + 1};
}

Offset SourceFile::offset_of(LineColumn position) const {
  return line_starts_[std::clamp<std::size_t>(position.line, 1, line_starts_.size()) - 1] + position.column - 1;
}

Range SourceFile::line_at(Offset offset) const {
  const unsigned line = position(offset).line;
  const Offset begin = line_starts_[line - 1];
  Offset end = line < line_starts_.size() ? line_starts_[line] : static_cast<Offset>(text_.size());
  while (end > begin && (text_[end - 1] == '\n' || text_[end - 1] == '\r')) --end;
  return {begin, end};
}

bool is_sluice_path(std::string_view path) { return path.ends_with(".xcpp") || path.ends_with(".xhpp"); }

}  // namespace sluice::frontend
