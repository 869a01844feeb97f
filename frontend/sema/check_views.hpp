// The last phase of the front end. This header includes none of Clang's.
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
