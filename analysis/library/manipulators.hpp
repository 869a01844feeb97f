// Models of what changes a stream's format, as data. A setting stays in force when the stream's text is replaced, so a
// stream that a filter reuses can carry one from action to action.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace sluice::analysis::library {

/// The items whose text a setting changes.
enum class Applies : std::uint8_t { always, integers, floats, numbers, booleans, padding, input };

/// The one setting that holds only for the next item.
inline constexpr llvm::StringLiteral width = "(width)";

struct Manipulator {
  llvm::StringRef setting;  // empty if its argument says which flags it changes
  Applies applies;
  bool restores_default = false;
  std::optional<std::int64_t> default_argument = {};  // with which it does that
  bool is_flag = true;                                // `flags()` saves and restores it
};

/// By the name of a manipulator, of its class in libstdc++, or of a stream's member that does the same. Null for
/// others.
const Manipulator* find_manipulator(llvm::StringRef name);

void for_each_manipulator(llvm::function_ref<void(const Manipulator&)> visit);

}  // namespace sluice::analysis::library
