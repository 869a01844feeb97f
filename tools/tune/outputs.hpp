// The files that the program writes, as the baseline wrote them. A build that gives them other contents is wrong.
#pragma once

#include <set>

#include "tools/tune/options.hpp"

namespace sluice::tune {

/// From the list of sluice-list-writes: the plain files that are still there, but for those that a pattern matches or
/// that lie in `workspace`.
std::set<Path> files_listed_in(const std::string& list, const Words& ignored, const Path& workspace);

class OutputFiles {
 public:
  /// Keeps a copy of each in `store`.
  OutputFiles(const std::set<Path>& paths, const Path& store);
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles() { restore(); }

  /// Before a run, so that a file that it leaves alone can be told from one that it writes again.
  void prepare();
  /// After a run of the baseline: a file that it only opens, such as a database, need not be written.
  void excuse_unwritten();
  /// After a run.
  std::optional<Path> find_wrong();
  /// Undoes what a wrong or unfinished run has written, since the program may read these files too.
  void restore();
  /// Fails if a file has changed that the baseline only opens. Another program may have done that, so the file stays as
  /// it is, and its copy is saved in `folder`.
  void require_others_unchanged(const Path& folder) const;

  /// Of all their contents.
  std::string digest() const;

 private:
  struct File {
    Path path;
    Path copy;
    std::string hash;
    bool is_written = true;
    std::filesystem::file_time_type before = {};

    bool is_untouched() const;
  };

  std::vector<File> files_;
  bool is_in_doubt_ = false;  // from a run's start until its files have proved right
};

}  // namespace sluice::tune
