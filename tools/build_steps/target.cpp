#include "tools/build_steps/target.hpp"

#include <llvm/ADT/StringExtras.h>

namespace sluice::build_steps {

Target::Target(tools::Path folder) : folder_(std::move(folder)) {
  tools::require_file(folder_ / "target");
  const std::string text = tools::try_read(folder_ / "target").value_or("");
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const auto [key, value] = line.split(' ');
    if (value.empty()) continue;
    if (key == "type") is_library = value != "EXECUTABLE";
    if (key == "sync" && value != "none") sync = value == "locks" ? analysis::Sync::locks : analysis::Sync::atomic;
    if (key == "unit") units.emplace_back(value.str());
    if (key == "links") linked_summaries.emplace_back(value.str());
    if (key == "source") named_sources.emplace(value.split(' ').second.str(), value.split(' ').first);
  }
}

tools::Path Target::lowered(const tools::Path& source) const {
  const auto named = named_sources.find(source);
  return folder_ / (named != named_sources.end() ? named->second : tools::hash_text(source.native()) + ".cpp");
}

}  // namespace sluice::build_steps
