// A compile_commands.json.
#pragma once

#include <optional>
#include <vector>

#include "tools/support/files.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

class CompileDatabase {
 public:
  struct Entry {
    Path file;
    Path folder;
    Words words;
  };

  static Path path_in(const Path& folder) { return folder / "compile_commands.json"; }

  /// Fails if there is none in the folder, or it is damaged.
  explicit CompileDatabase(const Path& folder);

  const Path& path() const { return path_; }
  const std::vector<Entry>& entries() const { return entries_; }
  std::optional<Entry> find(const Path& source) const;
  /// The same, but it fails if there is none.
  Entry require(const Path& source) const;
  /// For a header or a new file: the entry that clangd would pick, among the Sluice sources if there are any.
  std::optional<Entry> find_nearest(const Path& file) const;

 private:
  Path path_;
  std::vector<Entry> entries_;
};

}  // namespace sluice::tools
