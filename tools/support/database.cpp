#include "tools/support/database.hpp"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "tools/support/failure.hpp"

namespace sluice::tools {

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

std::optional<CompileDatabase::Entry> CompileDatabase::find_nearest(const Path& file) const {
  const auto likeness = [&](const Entry& entry) {
    const auto shared = std::distance(file.begin(), std::ranges::mismatch(file, entry.file).in1);
    return std::tuple(frontend::is_sluice_path(entry.file.native()), entry.file.extension() != ".c", shared,
                      entry.file.stem() == file.stem());
  };
  const auto found = std::ranges::max_element(entries_, {}, likeness);
  return found != entries_.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace sluice::tools
