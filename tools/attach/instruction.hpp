// What the tuner has to know of x86-64 instructions.
#pragma once

#include <optional>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

inline constexpr std::size_t longest_instruction = 15;

/// The first instruction of `code`, changed so that at `to` it does what it did at `from`. Nothing for a jump or a
/// call, or if what it refers to is then out of reach.
std::optional<std::string> moved_instruction(std::string code, Address from, Address to);

/// Whether a jump in `code` goes to an offset in it.
bool has_jump_to(std::string code, std::size_t offset);

}  // namespace sluice::attach
