// The flags and parameters of a compiler that can change a program's speed or size, and never its results.
#pragma once

#include "tools/tune/candidate.hpp"

namespace sluice::tune {

/// From the output of `gcc -O2 -Q --help=optimizers --help=params`.
Choices gcc_choices(std::string_view help);

/// Clang lists none of its own. Not every version takes all of these.
Choices clang_choices();

/// Whether one of `flags` decides the matter already.
bool is_decided_by(const Choice& choice, const Words& flags);

}  // namespace sluice::tune
