#include "analysis/ir/archive.hpp"

namespace sluice::analysis {
namespace archive {

template <>
inline constexpr int members<File> = 3;
template <>
inline constexpr int members<Site> = 3;
template <>
inline constexpr int members<Variable> = 3;
template <>
inline constexpr int members<LibraryUse> = 2;
template <>
inline constexpr int members<Block> = 5;
template <>
inline constexpr int members<Override> = 3;
template <>
inline constexpr int members<Instruction> = 6;
template <>
inline constexpr int members<Global> = 8;
template <>
inline constexpr int members<Stage> = 10;
template <>
inline constexpr int members<Function> = 18;
template <>
inline constexpr int members<Module> = 7;

}  // namespace archive

std::string bytes_to_json(llvm::StringRef bytes) {
  std::string text;
  for (const unsigned char byte : bytes.bytes()) {
    if (byte >= 0x80) text += static_cast<char>(0xC0U | (byte >> 6U));
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBFU : byte);
  }
  return text;
}

std::string bytes_from_json(llvm::StringRef text) {
  std::string bytes;
  unsigned high = 0;
  for (const unsigned char byte : text.bytes()) {
    if (byte >= 0xC0) {
      high = (byte & 3U) << 6U;
    } else {
      bytes += static_cast<char>(byte >= 0x80 ? high | (byte & 0x3FU) : byte);
    }
  }
  return bytes;
}

llvm::json::Value to_json(const Module& module) { return archive::write(module); }

std::optional<Module> module_from_json(const llvm::json::Value& value) { return archive::read<Module>(value); }

}  // namespace sluice::analysis
