// Finds the functions that a unit defines in the user's own files.
#pragma once

#include "frontend/sema/checker.hpp"

namespace sluice::analysis {

/// Visits the functions that the user has written, lambdas and templates too, but no instantiations.
void for_each_definition(const frontend::Checker& checked, llvm::function_ref<void(const clang::FunctionDecl&)> visit);

/// The function that `wanted_alias` names, with its body, or null.
const clang::FunctionDecl* wanted_specialisation(const frontend::Checker& checked);

}  // namespace sluice::analysis
