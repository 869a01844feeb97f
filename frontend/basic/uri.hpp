// The `file:` URIs by which SARIF and the language server name files.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace sluice::frontend {

std::string to_uri(const std::string& path);
/// Empty unless the URI is that of a file.
std::string path_of(llvm::StringRef uri);

}  // namespace sluice::frontend
