// The user's own list of flags.
#pragma once

#include "tools/tune/candidate.hpp"

namespace sluice::tune {

/// One entry: a flag, a flag with `{A,B,C}` or `{LEAST..MOST}` or `{LEAST..MOST..STEP}` in it, or a list of
/// alternatives. To give none of them is always a choice too.
Choice read_choice(const tools::Setting& entry);

}  // namespace sluice::tune
