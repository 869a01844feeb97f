// Diagnostics and their fix-its, as the protocol has them.
#pragma once

#include "frontend/syntax/unit.hpp"
#include "tools/lsp/documents.hpp"

namespace sluice::lsp {

/// Gives the "diagnostics" for a document, and the code "actions" that mend them.
json::Object present(const frontend::Diagnostics& diagnostics, const frontend::Unit& unit, const Document& document,
                     const Documents& documents);

}  // namespace sluice::lsp
