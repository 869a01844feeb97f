// Semantic analysis, the last phase of the front end. Takes the C++ views, has Clang parse and type them, and applies
// the language's rules to its AST. Gives diagnostics, and the `FileFacts` that lowering needs. This header includes
// none of Clang's.
#pragma once

#include <optional>
#include <vector>

#include "frontend/clang/options.hpp"
#include "frontend/syntax/edits.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::frontend {

/// Has Clang type the views of the unit's Sluice files, checks the language's rules, and fills in the facts.
void check_views(const std::vector<std::optional<EditedText>>& views, const Options& options,
                 const std::string& precompiled, Unit& unit);

}  // namespace sluice::frontend
