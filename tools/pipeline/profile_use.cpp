#include "tools/pipeline/profile_use.hpp"

#include <cmath>
#include <map>
#include <set>

#include "tools/support/json_file.hpp"

namespace sluice::tools {
namespace {

namespace json = llvm::json;

struct ProfiledFunction {
  std::string digest;
  std::uint64_t length = 0;
  std::vector<std::vector<double>> pieces;  // each a start, an end and the runs; offsets count from the name
  bool is_used = false;

  bool has_sound_pieces() const {
    return llvm::all_of(pieces, [this](const std::vector<double>& each) {
      return each.size() == 3 && each[0] >= 0 && each[0] <= each[1] && each[1] <= static_cast<double>(length) &&
             each[2] >= 0 && std::isfinite(each[2]);
    });
  }
};

std::multimap<std::string, ProfiledFunction> parse_profile(const Path& path) {
  const json::Value parsed = read_json(path);
  const json::Object* const profile = parsed.getAsObject();
  if (profile == nullptr || profile->getString("format") != profile_format || profile->getArray("functions") == nullptr)
    fail("cannot use '{}', which is not what 'sluice profile --json' writes", path.string());
  if (profile->getInteger("version") != profile_version)
    fail("cannot use '{}', which does not have version {} of the format", path.string(), profile_version);

  std::multimap<std::string, ProfiledFunction> functions;
  for (const json::Value& entry : *profile->getArray("functions")) {
    json::Path::Root root("a function");
    json::ObjectMapper fields(entry, root);
    std::string name;
    ProfiledFunction function;
    if (!fields || !fields.map("name", name) || !fields.map("digest", function.digest) ||
        !fields.map("length", function.length) || !fields.map("pieces", function.pieces))
      fail("cannot use '{}': {}", path.string(), llvm::toString(root.getError()));
    if (!function.has_sound_pieces()) fail("cannot use '{}': the pieces of '{}' are damaged", path.string(), name);
    functions.emplace(name, std::move(function));
  }
  return functions;
}

}  // namespace

analysis::Measurements read_profile(const Path& path, const analysis::Module& program,
                                    llvm::function_ref<frontend::SourceRef(const std::string&)> open,
                                    Reporter& reporter) {
  auto profiled = parse_profile(path);
  analysis::Measurements measurements;
  std::set<std::string> unmatched;
  for (const analysis::Function& function : program.functions) {
    if (function.site == analysis::none || function.is_assumed || function.is_initialiser) continue;
    const frontend::Offset start = program.sites[function.site].range.begin;
    for (auto& [name, each] : llvm::make_range(profiled.equal_range(function.name))) {
      const frontend::SourceRef file = open(program.files[program.sites[function.site].file].real_path);
      if (file == nullptr || hash_text(llvm::StringRef(file->text()).substr(start, each.length)) != each.digest)
        continue;
      each.is_used = true;
      const auto offset = [&](double relative) { return start + static_cast<frontend::Offset>(relative); };
      for (const std::vector<double>& piece : each.pieces)
        measurements[&function].push_back({{offset(piece[0]), offset(piece[1])}, piece[2]});
    }
    if (!measurements.contains(&function)) unmatched.insert(function.name);
  }
  bool has_warned = false;
  for (const auto& [name, each] : profiled) {
    if (each.is_used || unmatched.erase(name) == 0) continue;
    reporter.warn(fmt::format(frontend::message::stale_profile, name, path.string()));
    has_warned = true;
  }
  if (measurements.empty() && !has_warned)
    reporter.warn(fmt::format(frontend::message::foreign_profile, path.string()));
  return measurements;
}

}  // namespace sluice::tools
