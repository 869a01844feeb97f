#include "tools/support/files.hpp"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <random>
#include <thread>

#include "frontend/syntax/parse.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days longest_unused{14};

/// /dev/null and its kind must be written to, not replaced.
bool is_special(const Path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

bool is_writable_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return !error && access(path.c_str(), W_OK) == 0;
}

std::optional<Path> chosen_cache() {
  const auto chosen = llvm::sys::Process::GetEnv("SLUICE_CACHE");
  return chosen && !chosen->empty() ? std::optional<Path>(*chosen) : std::nullopt;
}

std::optional<Path> users_cache() {
  llvm::SmallString<128> home;
  if (!llvm::sys::path::cache_directory(home)) return std::nullopt;
  return fs::absolute(Path(home.str().str()) / "sluice");
}

}  // namespace

void require_file(const Path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail("cannot read '{}': it is a folder", path.string());
  if (access(path.c_str(), R_OK) != 0)
    fail("cannot read '{}': {}", path.string(), std::generic_category().message(errno));
}

frontend::SourceRef read_source(const Path& path) {
  require_file(path);
  // One byte beyond the limit is enough for the front end to refuse a file, however large it is.
  const std::size_t limit = frontend::largest_file_mebibytes << 20U;
  std::error_code error;
  const bool is_cut = frontend::is_sluice_path(path.string()) && fs::file_size(path, error) > limit && !error;
  const auto buffer = is_cut ? llvm::MemoryBuffer::getFileSlice(path.string(), limit + 1, 0)
                             : llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) fail("cannot read '{}': {}", path.string(), buffer.getError().message());
  return std::make_shared<frontend::SourceFile>(path.string(), (*buffer)->getBuffer().str());
}

std::optional<std::string> try_read(const Path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) return std::nullopt;
  return (*buffer)->getBuffer().str();
}

void write_file(const Path& path, std::string_view text) {
  if (!is_special(path) && try_read(path) == text) return;
  PendingFile file(path);
  std::error_code error;
  llvm::raw_fd_ostream out(file.path().string(), error);
  if (!error) {
    out << text;
    out.close();
    error = out.error();
    out.clear_error();
  }
  if (error) fail("cannot write '{}': {}", path.string(), error.message());
  file.commit();
}

void rewrite_source(const Path& path, std::string_view text) {
  if (access(path.c_str(), W_OK) != 0)
    fail("cannot write '{}': {}", path.string(), std::generic_category().message(errno));
  const Path real = fs::canonical(path);
  const fs::perms permissions = fs::status(real).permissions();
  write_file(real, text);
  fs::permissions(real, permissions);
}

void make_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("cannot make the folder '{}': {}", path.string(), error.message());
}

std::string hash_text(std::string_view text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string hash_file(const Path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  return buffer ? hash_text((*buffer)->getBuffer()) : "none";
}

PendingFile::PendingFile(Path target) : target_(std::move(target)), path_(target_) {
  if (is_special(target_)) return;
  std::error_code error;
  if (fs::is_directory(target_, error)) fail("cannot write '{}': it is a folder", target_.string());
  const Path folder = fs::absolute(target_).parent_path();
  if (access(folder.c_str(), W_OK) != 0)
    fail("cannot write '{}': {}", target_.string(), std::generic_category().message(errno));
  path_ = folder / fmt::format(".sluice-{:08x}{:08x}", getpid(), llvm::sys::Process::GetRandomNumber());
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (path_ != target_) fs::remove(path_, ignored);
}

void PendingFile::commit() {
  std::error_code error;
  if (path_ != target_) fs::rename(path_, target_, error);
  if (error) fail("cannot write '{}': {}", target_.string(), error.message());
}

TemporaryFolder::TemporaryFolder(std::string_view purpose) {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  const std::string name = hash_text(purpose.empty() ? std::to_string(std::random_device()()) : purpose);
  std::error_code error = std::make_error_code(std::errc::file_exists);
  for (int attempt = 0; error == std::errc::file_exists; ++attempt) {
    path_ = fs::absolute(parent.str().str()) / fmt::format("sluice-{:.12}-{}", name, attempt);
    error = llvm::sys::fs::create_directory(path_.string(), /*IgnoreExisting=*/false, llvm::sys::fs::owner_all);
  }
  if (error) fail("cannot make a temporary folder: {}; check TMPDIR", error.message());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FolderLock::FolderLock(const Path& folder, Patience patience)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  constexpr std::chrono::milliseconds pause{50};
  while (true) {
    is_held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    is_anothers_ = !is_held_ && errno == EWOULDBLOCK;
    if (!is_anothers_ || patience == Patience::none) return;
    throw_if_interrupted();
    std::this_thread::sleep_for(pause);
  }
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

Path program_path() { return llvm::sys::fs::getMainExecutable(nullptr, nullptr); }

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Path resource_folder() {
  Path folder = program_path().parent_path().parent_path() / "share" / "sluice";
  if (!fs::exists(folder / "include")) fail("cannot find Sluice's runtime in '{}'", folder.string());
  return folder;
}

Path cache_folder(const char* kind) {
  if (const std::optional<Path> chosen = chosen_cache()) {
    make_folder(*chosen / kind);
    return fs::absolute(*chosen / kind);
  }
  if (const std::optional<Path> home = users_cache(); home && is_writable_folder(*home / kind)) return *home / kind;
  // Programs are run from the cache, so one in a shared place has to be ours alone.
  const Path fallback = fs::temp_directory_path() / fmt::format("sluice-cache-{}", getuid());
  llvm::sys::fs::file_status status;
  const bool is_private = !llvm::sys::fs::create_directory(fallback.string(), true, llvm::sys::fs::owner_all) &&
                          !llvm::sys::fs::status(fallback.string(), status, /*Follow=*/false) &&
                          status.getUser() == getuid() && status.permissions() == llvm::sys::fs::owner_all;
  if (!is_private) fail("found no folder for Sluice's cache; set SLUICE_CACHE to one");
  make_folder(fallback / kind);
  return fallback / kind;
}

std::optional<Path> existing_cache_folder(const char* kind) {
  const std::optional<Path> cache = chosen_cache() ? chosen_cache() : users_cache();
  std::error_code ignored;
  return cache && fs::is_directory(*cache / kind, ignored) ? std::optional(fs::absolute(*cache / kind)) : std::nullopt;
}

void prune_cache(const Path& folder) {
  constexpr std::size_t hash_length = 32;
  const auto oldest = fs::file_time_type::clock::now() - longest_unused;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    const bool is_ours = name.size() == hash_length && llvm::all_of(name, llvm::isHexDigit);
    if (is_ours && entry.last_write_time(error) < oldest && !error) fs::remove_all(entry.path(), error);
  }
}

void mark_used(const Path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

}  // namespace sluice::tools
