// The text that `[[sluice::allow_race]]` stands on.
#pragma once

#include <vector>

#include "frontend/syntax/syntax.hpp"

namespace sluice::analysis {

/// For each such attribute, its whole declaration or statement.
std::vector<frontend::Range> find_permits(const frontend::SyntaxTree& tree);

}  // namespace sluice::analysis
