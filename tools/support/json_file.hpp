// Reads a JSON file that the user names.
#pragma once

#include <llvm/Support/JSON.h>

#include "tools/support/failure.hpp"
#include "tools/support/files.hpp"

namespace sluice::tools {

inline llvm::json::Value read_json(const Path& path) {
  require_file(path);
  const std::string text = try_read(path).value_or("");
  llvm::StringRef content = text;
  content.consume_front("\xEF\xBB\xBF");
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(content);
  if (!parsed) fail("cannot use '{}', which is not JSON: {}", path.string(), llvm::toString(parsed.takeError()));
  return std::move(*parsed);
}

}  // namespace sluice::tools
