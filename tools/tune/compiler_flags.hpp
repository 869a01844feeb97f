// The flags and parameters of a compiler that can change a program's speed or size, and never its results.
#pragma once

#include <set>

#include "tools/tune/candidate.hpp"

namespace sluice::tune {

/// From the output of `gcc -O2 -Q --help=optimizers --help=params`.
Choices gcc_choices(std::string_view help);

/// Clang lists none of its own. Not every version takes all of these.
Choices clang_choices();

/// The flags among the choices that `accepts` refuses. It is asked about many at once, and then about their halves.
std::set<Words> refused_flags(const Choices& choices, llvm::function_ref<bool(const Words&)> accepts);

/// Also drops a choice of which nothing is left.
Choices without_flags(const Choices& choices, const std::set<Words>& flags);

/// Whether one of `flags` decides the matter already.
bool is_decided_by(const Choice& choice, const Words& flags);

}  // namespace sluice::tune
