// Reads what a program wrote to SLUICE_REPORT.
#pragma once

#include "tools/pipeline/program.hpp"
#include "tools/support/reporter.hpp"

namespace sluice::tools {

/// Fails if the file is no such report, and warns if it is of another program.
analysis::Loads read_loads(const Path& path, const Program& program, Reporter& reporter);

}  // namespace sluice::tools
