// What a `scanf` format makes the call write through a pointer to bytes, found with Clang's parser of format strings.
#pragma once

#include <vector>

#include "analysis/library/functions.hpp"

namespace clang {
class ASTContext;
class Expr;
}  // namespace clang

namespace sluice::analysis {

/// One length for each argument after the format, as far as they are known. So it is empty unless that is a literal.
std::vector<library::Length> scanned_lengths(const clang::Expr& format, const clang::ASTContext& context);

}  // namespace sluice::analysis
