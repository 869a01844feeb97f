// Finds the ranges of a file in which the user allows races, by `[[sluice::allow_race]]`. It works on the tokens.
#pragma once

#include <vector>

#include "frontend/syntax/syntax.hpp"

namespace sluice::analysis {

/// For each such attribute, its whole declaration or statement.
std::vector<frontend::Range> find_permits(const frontend::SyntaxTree& tree);

}  // namespace sluice::analysis
