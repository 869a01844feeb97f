// Diagnostics as a log in OASIS's SARIF 2.1.0.
#pragma once

#include "frontend/basic/diagnostics.hpp"

namespace sluice::frontend {

void print_sarif(const Diagnostics& diagnostics, std::string_view version, llvm::raw_ostream& out);

}  // namespace sluice::frontend
