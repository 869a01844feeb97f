#include "analysis/ir/summary.hpp"

#include <llvm/Support/JSON.h>

#include <filesystem>
#include <map>

#include "analysis/ir/text.hpp"
#include "frontend/basic/utf8.hpp"

namespace sluice::analysis {
namespace {

using frontend::as_utf8;

constexpr int format_version = 5;

/// The object may be linked from another folder.
std::string real_path_of(const frontend::SourceFile& file) {
  std::error_code ignored;
  return std::filesystem::canonical(file.path(), ignored);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): llvm::json finds these by name
llvm::json::Value toJSON(const Symbol& function) {
  return llvm::json::Object{{"id", as_utf8(function.id)},
                            {"name", as_utf8(function.name)},
                            {"streams", as_utf8(function.stream_types)},
                            {"path", as_utf8(function.origin.path)},
                            {"begin", function.origin.range.begin},
                            {"end", function.origin.range.end},
                            {"defined", function.is_defined},
                            {"used", function.is_used}};
}

bool fromJSON(const llvm::json::Value& value, Symbol& function, llvm::json::Path path) {
  llvm::json::ObjectMapper object(value, path);
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  const bool is_whole = object && object.map("id", function.id) && object.map("name", function.name) &&
                        object.map("streams", function.stream_types) && object.map("path", function.origin.path) &&
                        object.map("begin", begin) && object.map("end", end) &&
                        object.map("defined", function.is_defined) && object.map("used", function.is_used);
  function.origin.range = {static_cast<frontend::Offset>(begin), static_cast<frontend::Offset>(end)};
  return is_whole && begin <= end;
}
// NOLINTEND(readability-identifier-naming)

Summary summarise(const frontend::Unit& unit, Module code) {
  Summary summary{{}, std::move(code), {}};
  std::map<std::string_view, std::size_t> known;
  for (const frontend::Symbol& symbol : unit.symbols) {
    const auto [entry, is_new] = known.emplace(symbol.id, summary.functions.size());
    if (is_new) {
      summary.functions.push_back(
          {symbol.id, symbol.name, symbol.stream_types, {real_path_of(*symbol.place.file), symbol.place.range}});
    }
    Symbol& function = summary.functions[entry->second];
    function.is_defined |= symbol.is_defined;
    function.is_used |= symbol.is_used;
  }
  return summary;
}

std::string serialise(const Summary& summary, std::string_view object_hash) {
  llvm::json::Array reported;
  for (const std::string& each : summary.reported) reported.push_back(bytes_to_json(each));
  std::string text;
  llvm::raw_string_ostream(text) << llvm::json::Value(llvm::json::Object{
                                        {"sluice-summary", format_version},
                                        {"object", std::string(object_hash)},
                                        {"functions", summary.functions},
                                        {"code", to_json(summary.code)},
                                        {"reported", std::move(reported)},
                                    })
                                 << '\n';
  return text;
}

bool is_of_another_version(std::string_view text) {
  const std::optional<llvm::json::Value> value = llvm::expectedToOptional(llvm::json::parse(text));
  const llvm::json::Object* const object = value ? value->getAsObject() : nullptr;
  return object != nullptr && object->getInteger("sluice-summary").value_or(format_version) != format_version;
}

std::optional<Summary> deserialise(std::string_view text, std::string_view object_hash) {
  const std::optional<llvm::json::Value> value = llvm::expectedToOptional(llvm::json::parse(text));
  if (!value) return std::nullopt;
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper object(*value, root);
  int version = 0;
  std::string hash;
  Summary summary;
  const bool is_current = object && object.map("sluice-summary", version) && version == format_version &&
                          object.map("object", hash) && hash == object_hash;
  if (!is_current || !object.map("functions", summary.functions) || !object.map("reported", summary.reported))
    return std::nullopt;
  for (std::string& each : summary.reported) each = bytes_from_json(each);
  const llvm::json::Value* const written = value->getAsObject()->get("code");
  std::optional<Module> code = written != nullptr ? module_from_json(*written) : std::nullopt;
  if (!code) return std::nullopt;
  summary.code = std::move(*code);
  return summary;
}

}  // namespace sluice::analysis
