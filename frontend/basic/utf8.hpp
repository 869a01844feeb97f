// Paths, names and messages may hold any bytes, but JSON and DOT take only UTF-8.
#pragma once

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace sluice::frontend {

/// What is not UTF-8 becomes the replacement character.
inline std::string as_utf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

/// Whether a byte starts no character, and so no column.
inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace sluice::frontend
