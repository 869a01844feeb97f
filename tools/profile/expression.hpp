// What the profiler has to know of an expression that the user has given as text.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

namespace sluice::profile {

/// Its parts between the commas that stand outside any brackets. Nothing if its brackets or quotes do not match, or it
/// could otherwise reach beyond a pair of brackets in generated code.
std::optional<std::vector<llvm::StringRef>> split_at_commas(llvm::StringRef text);

inline bool is_self_contained(llvm::StringRef text) { return split_at_commas(text).has_value(); }

}  // namespace sluice::profile
