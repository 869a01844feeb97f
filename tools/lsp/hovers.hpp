// What to show when the pointer rests on a filter's name.
#pragma once

#include "tools/lsp/documents.hpp"
#include "tools/pipeline/program.hpp"

namespace sluice::lsp {

/// The protocol's Hover for each name of a filter in the document, where it is declared or called.
json::Array find_hovers(const tools::Program& program, const Document& document, const Documents& documents);

}  // namespace sluice::lsp
