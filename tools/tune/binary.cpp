#include "tools/tune/binary.hpp"

#include <llvm/Object/ObjectFile.h>

namespace sluice::tune {
namespace {

std::string loaded_bytes(const std::string& file) {
  auto object = llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile({file, ""}));
  if (!object || (*object)->isRelocatableObject()) return file;
  std::string bytes;
  for (const llvm::object::SectionRef section : (*object)->sections()) {
    const bool is_note = llvm::expectedToOptional(section.getName()).value_or("").starts_with(".note");
    if (!is_note && (section.isBerkeleyText() || section.isBerkeleyData()))
      bytes += llvm::expectedToOptional(section.getContents()).value_or("");
  }
  return bytes.empty() ? file : bytes;
}

}  // namespace

Binary inspect_binary(const Path& path) {
  const std::string bytes = loaded_bytes(tools::try_read(path).value_or(""));
  return {tools::hash_text(bytes), bytes.size()};
}

}  // namespace sluice::tune
