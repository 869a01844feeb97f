#include "tools/support/database.hpp"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

namespace tooling = clang::tooling;

/// Offers files to Clang's search for the nearest one. Clang would rewrite a real command, and drop the `-std=` of a
/// `.xcpp`. So each command is a dummy, which carries its file's path in `Directory`.
class Candidates final : public tooling::CompilationDatabase {
 public:
  explicit Candidates(std::vector<std::string> files) : files_(std::move(files)) {}

  std::vector<std::string> getAllFiles() const override { return files_; }
  std::vector<tooling::CompileCommand> getCompileCommands(llvm::StringRef file) const override {
    if (!llvm::is_contained(files_, file)) return {};
    return {tooling::CompileCommand(file, file, {"c++"}, "")};
  }

 private:
  std::vector<std::string> files_;
};

}  // namespace

CompileDatabase::CompileDatabase(const Path& folder) : path_(path_in(folder)) {
  require_file(path_);
  const std::string text = try_read(path_).value_or("");
  if (auto json = llvm::json::parse(text); !json)
    fail("cannot use '{}': {}", path_.string(), llvm::toString(json.takeError()));
  std::string error;
  const auto database =
      clang::tooling::JSONCompilationDatabase::loadFromBuffer(text, error, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (database == nullptr) fail("cannot use '{}': {}", path_.string(), error);
  for (clang::tooling::CompileCommand& each : database->getAllCompileCommands())
    entries_.push_back(
        {(Path(each.Directory) / each.Filename).lexically_normal(), each.Directory, std::move(each.CommandLine)});
}

std::optional<CompileDatabase::Entry> CompileDatabase::find(const Path& source) const {
  const Path wanted = std::filesystem::absolute(source).lexically_normal();
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    std::error_code ignored;
    return entry.file.filename() == wanted.filename() &&
           (entry.file == wanted || std::filesystem::equivalent(entry.file, wanted, ignored));
  });
  return found != entries_.end() ? std::optional(*found) : std::nullopt;
}

CompileDatabase::Entry CompileDatabase::require(const Path& source) const {
  const std::optional<Entry> entry = find(source);
  if (!entry) fail("'{}' has no entry for '{}'", path_.string(), source.string());
  return *entry;
}

std::optional<CompileDatabase::Entry> CompileDatabase::find_nearest(const Path& file) const {
  const auto rank = [](const Entry& entry) {
    return std::pair(frontend::is_sluice_path(entry.file.native()), entry.file.extension() != ".c");
  };
  std::pair<bool, bool> best;
  for (const Entry& entry : entries_) best = std::max(best, rank(entry));
  std::vector<std::string> files;
  for (const Entry& entry : entries_) {
    if (rank(entry) == best) files.push_back(entry.file);
  }
  const std::vector<tooling::CompileCommand> found =
      tooling::inferMissingCompileCommands(std::make_unique<Candidates>(std::move(files)))
          ->getCompileCommands(file.native());
  return found.empty() ? std::nullopt : find(found[0].Directory);
}

}  // namespace sluice::tools
