// One check of a document. It runs in a child, so that no input can crash the server or hold it up.
#pragma once

#include "tools/lsp/documents.hpp"

namespace sluice::lsp {

/// Writes two messages, since the first is urgent:
///   {"verdict": {"diagnostics": [...], "actions": [...], "includes": [...], "needsFullCheck": false}}
///   {"hovers": [...]}
/// For speed, those leave out most of the libraries' templates. If one has an error, another verdict follows.
void check_document(const Document& document, const Documents& documents);

}  // namespace sluice::lsp
