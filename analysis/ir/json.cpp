#include <llvm/Support/ConvertUTF.h>

#include "analysis/ir/archive.hpp"
#include "analysis/ir/verifier.hpp"

namespace sluice::analysis {

// Each byte is taken for a character of Latin-1.
std::string bytes_to_json(llvm::StringRef bytes) {
  const std::vector<llvm::UTF32> characters(bytes.bytes_begin(), bytes.bytes_end());
  std::string text;
  llvm::convertUTF32ToUTF8String(characters, text);
  return text;
}

std::string bytes_from_json(llvm::StringRef text) {
  llvm::SmallVector<llvm::UTF16> characters;
  llvm::convertUTF8ToUTF16String(text, characters);
  return {characters.begin(), characters.end()};
}

llvm::json::Value to_json(const Module& module) { return archive::write(module); }

std::optional<Module> module_from_json(const llvm::json::Value& value) {
  std::optional<Module> module = archive::read<Module>(value);
  if (module && find_fault(*module)) module.reset();
  return module;
}

}  // namespace sluice::analysis
