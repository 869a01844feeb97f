#include "tools/pipeline/program.hpp"

namespace sluice::tools {

void SourceTexts::add(const frontend::Unit& unit) {
  for (const frontend::UnitFile& file : unit.files) files_.emplace(file.real_path, file.syntax.file);
}

frontend::SourceRef SourceTexts::open(const std::string& real_path) {
  const auto [entry, is_new] = files_.try_emplace(real_path);
  std::optional<std::string> text = is_new ? try_read(real_path) : std::nullopt;
  const std::string here = std::filesystem::current_path() / "";
  const std::string name = real_path.substr(real_path.starts_with(here) ? here.size() : 0);
  if (text) entry->second = std::make_shared<frontend::SourceFile>(name, std::move(*text));
  return entry->second;
}

std::set<std::string> forced_headers(const CheckedSource& source) {
  const std::vector<frontend::UnitFile>& files = source.unit.files;
  std::vector<std::size_t> forced;
  for (std::size_t flag = 1; flag < source.flags.size(); ++flag) {
    if (source.flags[flag - 1] != "-include") continue;
    const Path name = Path(source.flags[flag]).lexically_normal();
    for (std::size_t i = 1; i < files.size(); ++i) {
      if (Path(files[i].source().path()).lexically_normal().native().ends_with(name.native())) forced.push_back(i);
    }
  }
  std::set<std::string> paths;
  while (!forced.empty()) {
    const std::size_t index = forced.back();
    forced.pop_back();
    if (!paths.insert(files[index].real_path).second) continue;
    for (const frontend::Include& include : files[index].includes) forced.push_back(include.file);
  }
  return paths;
}

analysis::Listing list_parameters(const Program& program) {
  analysis::Listing listing;
  for (const CheckedSource& source : program.sources) {
    for (const auto& [file, plan] : llvm::zip(source.unit.files, source.tuning)) listing.add(file, plan);
  }
  return listing;
}

}  // namespace sluice::tools
