// Reading and writing files so that a failure names its cause and leaves nothing half written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/basic/source.hpp"

namespace sluice::tools {

using Path = std::filesystem::path;

/// Fails unless `path` is a file that can be read.
void require_file(const Path& path);
frontend::SourceRef read_source(const Path& path);
std::optional<std::string> try_read(const Path& path);

/// Replaces the file in one step. Does not touch it if it has this text already.
void write_file(const Path& path, std::string_view text);
/// The same for a user's own file, which keeps its permissions and the symbolic links that lead to it.
void rewrite_source(const Path& path, std::string_view text);
void make_folder(const Path& path);

std::string hash_text(std::string_view text);
/// The hash of a file's bytes, or "none" if it cannot be read.
std::string hash_file(const Path& path);

/// A name beside `target` under which to make it. The file is removed unless it is committed.
class PendingFile {
 public:
  explicit PendingFile(Path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const Path& path() const { return path_; }
  void commit();

 private:
  Path target_;
  Path path_;
};

class TemporaryFolder {
 public:
  /// For the same `purpose` it has the same path each time, unless that is in use. With none, the path is random.
  explicit TemporaryFolder(std::string_view purpose = "");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// Keeps other processes from making the same entry of the cache. It only saves work, so it may fail to be held.
class FolderLock {
 public:
  enum class Patience : std::uint8_t { none, endless };

  FolderLock(const Path& folder, Patience patience);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  bool is_held() const { return is_held_; }
  bool is_anothers() const { return is_anothers_; }

 private:
  int descriptor_;
  bool is_held_ = false;
  bool is_anothers_ = false;
};

Path program_path();

/// Those in its subfolders too, in the order of their paths.
std::vector<Path> files_in(const Path& folder);

/// The runtime's sources and headers, and the models of libraries.
Path resource_folder();

/// A folder for one kind of thing that can be made again, under $SLUICE_CACHE or the user's cache folder.
Path cache_folder(const char* kind);
/// The same if it is there, for a command that writes nothing.
std::optional<Path> existing_cache_folder(const char* kind);

/// Removes the entries of such a folder that have not been used for a long time.
void prune_cache(const Path& folder);
void mark_used(const Path& entry);

}  // namespace sluice::tools
