// Notes how statements and accesses are written, so that a repair can edit them without Clang's AST.
#pragma once

#include "analysis/model/unit.hpp"

namespace sluice::analysis {

/// Records the statements of a function's body.
void outline_body(UnitExtractor& unit, const clang::FunctionDecl& function);

/// Records what names the variable that an lvalue is part of.
void outline_access(UnitExtractor& unit, const clang::Expr& lvalue, SiteId site);

/// Records that an expression loads, stores or updates the scalar at `site` in one step, if it does.
void outline_update(UnitExtractor& unit, const clang::Expr& expression, SiteId site);

}  // namespace sluice::analysis
