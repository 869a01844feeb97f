// Finds the flags with which a file is compiled.
#pragma once

#include <map>

#include "tools/pipeline/compiler_flags.hpp"
#include "tools/support/database.hpp"

namespace sluice::lsp {

class Project {
 public:
  /// The server's own flags come after a file's.
  explicit Project(tools::BuildOptions own) : own_(std::move(own)) {}

  tools::BuildOptions line_for(const tools::Path& file);

  /// What has been wrong since the last call. Each fault is given once.
  std::vector<std::string> take_complaints() { return std::exchange(complaints_, {}); }

 private:
  struct Loaded {
    std::filesystem::file_time_type time;
    std::optional<tools::CompileDatabase> database;
  };

  std::optional<tools::CompileDatabase::Entry> entry_for(const tools::Path& file);
  const tools::CompileDatabase* database_in(const tools::Path& folder);
  void complain(const std::string& text);

  tools::BuildOptions own_;
  std::map<tools::Path, Loaded> databases_;
  std::set<std::string> faults_;
  std::vector<std::string> complaints_;
};

}  // namespace sluice::lsp
