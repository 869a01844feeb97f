// `sluice lsp`: the language server.
//
// It has one thread, which only passes messages on. Checks and clangd run in children, which it can kill.
#pragma once

#include "tools/pipeline/compiler_flags.hpp"

namespace sluice::lsp {

/// Serves standard input and output until the editor says to exit, or goes away.
void serve(const tools::BuildOptions& line);

}  // namespace sluice::lsp
