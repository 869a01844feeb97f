#include "tools/tune/outputs.hpp"

#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

namespace sluice::tune {
namespace fs = std::filesystem;

std::set<Path> files_listed_in(const std::string& list, const Words& ignored, const Path& workspace) {
  const Words not_the_programs{"/proc/", "/sys/", "/dev/pts/", canonical(workspace) / ""};
  std::set<Path> files;
  std::error_code error;
  const auto add = [&](const Path& path) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), path.c_str(), 0) == 0 || fnmatch(("*/" + pattern).c_str(), path.c_str(), 0) == 0;
    };
    const auto holds = [&](const std::string& folder) { return path.native().starts_with(folder); };
    if (is_regular_file(path, error) && llvm::none_of(ignored, matches) && llvm::none_of(not_the_programs, holds))
      files.insert(path);
  };
  for (const llvm::StringRef name : llvm::split(list, '\0')) {
    const Path path = fs::canonical(name.str(), error);
    add(path);
    if (!is_directory(path, error)) continue;
    for (const Path& inner : tools::files_in(path)) add(inner);  // it was filled under another name
  }
  return files;
}

OutputFiles::OutputFiles(const std::set<Path>& paths, const Path& store) {
  tools::make_folder(store);
  for (const Path& path : paths) {
    const File& file = files_.emplace_back(File{path, store / std::to_string(files_.size()), tools::hash_file(path)});
    fs::copy_file(path, file.copy);
  }
}

bool OutputFiles::File::is_untouched() const {
  std::error_code ignored;
  return fs::last_write_time(path, ignored) == before;
}

void OutputFiles::prepare() {
  is_in_doubt_ = true;
  // The clock of a file system may not tick between two short runs.
  const auto earlier = fs::file_time_type::clock::now() - std::chrono::seconds(3);
  for (File& file : files_) {
    std::error_code ignored;
    if (file.is_written)
      fs::last_write_time(file.path, std::min(earlier, fs::last_write_time(file.path, ignored)), ignored);
    file.before = fs::last_write_time(file.path, ignored);
  }
}

void OutputFiles::excuse_unwritten() {
  for (File& file : files_) file.is_written = !file.is_untouched();
  is_in_doubt_ = false;
}

std::optional<Path> OutputFiles::find_wrong() {
  for (const File& file : files_) {
    if (file.is_written && (file.is_untouched() || tools::hash_file(file.path) != file.hash)) return file.path;
  }
  is_in_doubt_ = false;
  return std::nullopt;
}

void OutputFiles::require_others_unchanged(const Path& folder) const {
  for (const File& file : files_) {
    if (file.is_written || tools::hash_file(file.path) == file.hash) continue;
    const Path saved = folder / fmt::format("{}.{:.8}", file.path.filename().string(), file.hash);
    fs::copy_file(file.copy, saved, fs::copy_options::skip_existing);
    fail("'{}' was changed by a wrong build or by another program; what it held before is in '{}'", file.path.string(),
         saved.string());
  }
}

void OutputFiles::restore() {
  if (!std::exchange(is_in_doubt_, false)) return;
  for (const File& file : files_) {
    std::error_code ignored;
    if (file.is_written && tools::hash_file(file.path) != file.hash)
      fs::copy_file(file.copy, file.path, fs::copy_options::overwrite_existing, ignored);
  }
}

std::string OutputFiles::digest() const {
  std::string all;
  for (const File& file : files_) all += file.hash;
  return all;
}

}  // namespace sluice::tune
