#include "tools/attach/instruction.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Regex.h>

#include <array>
#include <cstring>

namespace sluice::attach {
namespace {

LLVMDisasmContextRef make_disassembler() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  return LLVMCreateDisasm("x86_64-linux-gnu", nullptr, 0, nullptr, nullptr);
}

using Text = std::array<char, 256>;

/// Gives the instruction's length, or 0.
std::size_t decode(std::string& code, std::size_t offset, Text& text) {
  static auto* const disassembler = make_disassembler();
  return LLVMDisasmInstruction(disassembler, reinterpret_cast<std::uint8_t*>(&code[offset]), code.size() - offset, 0,
                               text.data(), text.size());
}

std::string four_bytes(std::int64_t number) { return {reinterpret_cast<const char*>(&number), 4}; }

}  // namespace

std::optional<std::string> moved_instruction(std::string code, Address from, Address to) {
  Text text{};
  code.resize(decode(code, 0, text));
  const llvm::Regex must_stay("[[:space:]](j|call|ret|loop|sys|int|rep|xbegin|(lock|data16)$)");
  if (code.empty() || must_stay.match(text.data())) return std::nullopt;
  llvm::SmallVector<llvm::StringRef> parts;
  if (!llvm::Regex(R"((-?[0-9]*)\(%rip\))").match(text.data(), &parts)) return code;

  std::int64_t distance = 0;
  parts[1].getAsInteger(10, distance);
  const std::size_t place = code.find(four_bytes(distance));
  const std::int64_t new_distance = distance + static_cast<std::int64_t>(from - to);
  if (place == std::string::npos || place != code.rfind(four_bytes(distance)) || !llvm::isInt<32>(new_distance))
    return std::nullopt;
  return code.replace(place, 4, four_bytes(new_distance));
}

bool has_jump_to(std::string code, std::size_t offset) {
  Text text{};
  for (std::size_t next = 0, length = 0; (length = decode(code, next, text)) > 0;) {
    next += length;
    const llvm::StringRef words = text.data();
    if (!words.ltrim().starts_with("j") || words.contains('*')) continue;
    std::int32_t far = 0;
    if (length > sizeof(far)) std::memcpy(&far, &code[next - sizeof(far)], sizeof(far));
    if (next + (length > sizeof(far) ? far : static_cast<std::int8_t>(code[next - 1])) == offset) return true;
  }
  return false;
}

}  // namespace sluice::attach
