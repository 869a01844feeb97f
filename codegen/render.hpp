// Writes edited text with the #line directives that keep the user's file, lines and columns.
#pragma once

#include <string>

#include "frontend/syntax/edits.hpp"

namespace sluice::codegen {

std::string render(const frontend::SyntaxTree& tree, const frontend::EditedText& edited, bool keeps_columns);

/// A C++ string literal with exactly these bytes.
std::string string_literal(std::string_view text);

}  // namespace sluice::codegen
