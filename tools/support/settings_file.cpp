#include "tools/support/settings_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include <cmath>

namespace sluice::tools {
namespace {

namespace yaml = llvm::yaml;

class SettingsReader {
 public:
  SettingsReader(const Path& path, llvm::StringRef text) : path_(path) {
    sources_.setDiagHandler(
        [](const llvm::SMDiagnostic& diagnostic, void* self) {
          auto& reader = *static_cast<SettingsReader*>(self);
          if (reader.fault_.empty())
            reader.fault_ = fmt::format("{}:{}: this is not YAML: {}", reader.path_, diagnostic.getLineNo(),
                                        diagnostic.getMessage().str());
        },
        this);
    yaml::Stream stream(text, sources_);
    root = read(stream.begin()->getRoot(), "", path_, 0);
    if (!fault_.empty()) fail("{}", fault_);
  }

  Setting root;

 private:
  Setting read(yaml::Node* node, const std::string& key, const std::string& place, int depth) {
    constexpr int deepest = 16;
    Setting setting{Setting::Kind::text, place, key, {}, {}};
    if (!fault_.empty() || node == nullptr) return setting;
    if (depth > deepest) setting.refuse("is nested too deeply");
    llvm::SmallString<64> storage;
    if (auto* const scalar = llvm::dyn_cast<yaml::ScalarNode>(node)) {
      setting.value = scalar->getValue(storage).str();
    } else if (auto* const block = llvm::dyn_cast<yaml::BlockScalarNode>(node)) {
      setting.value = block->getValue().str();
    } else if (auto* const list = llvm::dyn_cast<yaml::SequenceNode>(node)) {
      setting.kind = Setting::Kind::list;
      for (yaml::Node& item : *list) setting.items.push_back(read(&item, key, place_of(item), depth + 1));
    } else if (auto* const map = llvm::dyn_cast<yaml::MappingNode>(node)) {
      setting.kind = Setting::Kind::map;
      for (yaml::KeyValueNode& entry : *map) {
        const std::string name = read(entry.getKey(), key, place, depth + 1).value;
        if (!fault_.empty()) break;
        Setting item = read(entry.getValue(), name, place_of(*entry.getKey()), depth + 1);
        if (setting.find(name) != nullptr) item.refuse("is given twice");
        setting.items.push_back(std::move(item));
      }
    }
    return setting;
  }

  std::string place_of(const yaml::Node& node) const {
    const llvm::SMLoc start = node.getSourceRange().Start;
    return sources_.FindBufferContainingLoc(start) != 0 ? fmt::format("{}:{}", path_, sources_.FindLineNumber(start))
                                                        : path_;
  }

  std::string path_;
  llvm::SourceMgr sources_;
  std::string fault_;
};

}  // namespace

void Setting::refuse(const std::string& why) const {
  fail("{}: {} {}", place, key.empty() ? "the file" : "'" + key + "'", why);
}

void Setting::allow_only(std::initializer_list<std::string_view> keys) const {
  if (kind != Kind::map) refuse(fmt::format("must have keys, such as '{}:'", *keys.begin()));
  for (const Setting& item : items) {
    if (!llvm::is_contained(keys, item.key))
      item.refuse(fmt::format("is no key here; expected {}", fmt::join(keys, ", ")));
  }
}

const Setting* Setting::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Setting::key);
  return found != items.end() ? &*found : nullptr;
}

const Setting& Setting::require(std::string_view name) const {
  if (find(name) == nullptr) refuse(fmt::format("lacks the key '{}'", name));
  return *find(name);
}

const std::string& Setting::text() const {
  if (kind != Kind::text) refuse("must be a text; quote it if it has brackets or braces");
  if (value.empty()) refuse("has no value");
  return value;
}

double Setting::number(double least, double most, bool is_whole) const {
  double result = 0;
  const bool fits = !llvm::StringRef(text()).getAsDouble(result) && result >= least && result <= most;
  if (!fits || (is_whole && result != std::floor(result)))
    refuse(fmt::format("takes a {}number from {} to {}, not '{}'", is_whole ? "whole " : "", least, most, value));
  return result;
}

std::vector<Setting> Setting::list() const { return kind == Kind::list ? items : std::vector{*this}; }

Words Setting::command() const {
  Words words;
  if (kind == Kind::list) {
    for (const Setting& item : items) words.push_back(item.text());
  } else {
    words = split_command(text());
    for (const std::string& word : words) {
      if (llvm::is_contained({"&&", "||", "|", ";", "<", ">"}, word))
        refuse("has '" + word + "', but no shell runs it; write sh -c '...', or use a script");
    }
  }
  if (words.empty()) refuse("has no command");
  return words;
}

Setting read_settings(const Path& path) {
  require_file(path);
  const std::string bytes = try_read(path).value_or("");
  const llvm::ArrayRef<char> units(bytes.data(), bytes.size());
  std::string text;
  if (!llvm::hasUTF16ByteOrderMark(units) || !llvm::convertUTF16ToUTF8String(units, text)) text = bytes;
  Setting root = SettingsReader(path, text).root;
  if (const Setting* const version = root.find("version"); version != nullptr && version->text() != "1")
    version->refuse("is " + version->text() + ", but this Sluice reads only version 1");
  std::erase_if(root.items, [](const Setting& item) { return item.key == "version"; });
  return root;
}

}  // namespace sluice::tools
