#include "tools/pipeline/header_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "frontend/clang/precompiled_header.hpp"
#include "tools/support/files.hpp"

namespace sluice::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* kind = "precompiled";

/// Each takes some tens of megabytes.
constexpr std::size_t most_kept = 16;

/// Clang refuses a precompiled header if a file in it has been touched.
std::string entry_name(const frontend::LeadingHeaders& headers) {
  const Path prelude = resource_folder() / "view_prelude.hpp";
  const auto time_of = [](const Path& path) { return fs::last_write_time(path).time_since_epoch().count(); };
  return hash_text(
      fmt::format("{}\n{} {}\n{}", prelude.string(), time_of(prelude), time_of(program_path()), headers.key));
}

void make_room(const Path& folder) {
  std::vector<std::pair<fs::file_time_type, Path>> entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!frontend::PrecompiledHeader(entry).result().empty())
      entries.emplace_back(entry.last_write_time(ignored), entry);
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t i = most_kept - 1; i < entries.size(); ++i) fs::remove_all(entries[i].second, ignored);
}

}  // namespace

std::string find_precompiled(const frontend::LeadingHeaders& headers, const frontend::Options& options,
                             bool may_write) {
  const std::optional<Path> folder = may_write ? cache_folder(kind) : existing_cache_folder(kind);
  if (!folder) return "";
  const Path entry = *folder / entry_name(headers);
  const frontend::PrecompiledHeader header(entry);
  std::error_code ignored;
  if (may_write && fs::create_directory(entry, ignored)) {
    prune_cache(*folder);
    return "";
  }
  mark_used(entry);
  if (may_write) {
    const FolderLock lock(entry, FolderLock::Patience::none);
    if (lock.is_held() && !header.is_tried()) {
      make_room(*folder);
      header.make(headers.text, options);
    }
  }
  return header.result();
}

}  // namespace sluice::tools
