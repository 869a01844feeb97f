// Source files, and places in them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::frontend {

using Offset = std::uint32_t;

/// Bytes of a file, without the one at `end`.
struct Range {
  Offset begin = 0;
  Offset end = 0;

  bool empty() const { return begin == end; }
  bool contains(Offset offset) const { return begin <= offset && offset < end; }
  /// A bracketed range without its brackets.
  Range inside() const { return {begin + 1, end - 1}; }
  Range first_byte() const { return {begin, begin + 1}; }
  Range last_byte() const { return {end - 1, end}; }
  friend auto operator<=>(const Range&, const Range&) = default;
};

/// Both count from 1; columns count bytes, as in Clang.
struct LineColumn {
  unsigned line;
  unsigned column;
};

class SourceFile {
 public:
  SourceFile(std::string path, std::string text);

  /// As the user or the include directive spelled it.
  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }
  std::string_view text(Range range) const { return text().substr(range.begin, range.end - range.begin); }

  /// Where the text starts, behind any byte order mark.
  Offset start() const { return line_starts_.front(); }
  LineColumn position(Offset offset) const;
  Offset offset_of(LineColumn position) const;
  /// The line that holds `offset`, without its end.
  Range line_at(Offset offset) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<Offset> line_starts_;
};

using SourceRef = std::shared_ptr<const SourceFile>;

struct Place {
  SourceRef file;  // null for a diagnostic about no file
  Range range;
};

/// Whether a file with this name may hold stream constructs.
bool is_sluice_path(std::string_view path);

}  // namespace sluice::frontend
