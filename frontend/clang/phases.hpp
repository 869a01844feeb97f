// The two phases that run Clang. Only this folder includes Clang's headers, and this file does not.
#pragma once

#include <optional>
#include <vector>

#include "frontend/edits.hpp"
#include "frontend/frontend.hpp"
#include "frontend/parse.hpp"

namespace sluice::frontend {

/// Fills in the unit's files and includes. Returns what the preprocessor did to each file.
std::vector<Preprocessing> preprocess(const SourceRef& main_file, const Options& options, Unit& unit);

/// Has Clang type the views of the unit's Sluice files, checks the language's rules, and fills in the facts.
void check_views(const std::vector<std::optional<EditedText>>& views, const Options& options, Unit& unit);

}  // namespace sluice::frontend
