// From Clang's AST and CFGs to the IR. Of the analyses, only this folder and model/ include Clang's headers.
#pragma once

#include "analysis/ir/outline.hpp"
#include "analysis/library/descriptions.hpp"
#include "analysis/profile/callable.hpp"

namespace sluice::frontend {
class Checker;
}

namespace sluice::analysis {

/// Translates the functions that a unit gives to the program, and those that they use. Adds to `outlines`.
Module extract(const frontend::Checker& checked, const library::Descriptions& libraries, Outlines& outlines);

/// The same with the inline functions that nothing uses.
Module extract_everything(const frontend::Checker& checked, const library::Descriptions& libraries);

/// The blocks of the functions in the user's files. One text serves all instantiations of a template.
std::vector<SourceFunction> trace_functions(const frontend::Checker& checked);

/// Those of them that have this name, with any of their scopes before it.
std::vector<Callable> find_callables(const frontend::Checker& checked, llvm::StringRef name);

/// What a name with its scopes means at the end of the unit.
std::optional<GlobalName> find_global(const frontend::Checker& checked, llvm::StringRef name);

}  // namespace sluice::analysis
