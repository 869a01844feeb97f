// The steps of a build that see the whole program, in their order. They come between extract.hpp and compile.hpp.
#pragma once

#include "tools/pipeline/extract.hpp"

namespace sluice::tools {

/// Compares the symbols of all summaries, and joins their code. Fails if they do not fit together.
void link(Program& program, Reporter& reporter);

/// Estimates the filters' costs, and from those finds the chains and the parameters' presets.
void plan_tuning(const BuildOptions& options, Program& program, Reporter& reporter);

analysis::Result analyse(const BuildOptions& options, Program& program);

/// Tells the code of the sources, and that of the objects which they link, how each replicated call may run.
void plan_replication(const BuildOptions& options, analysis::Verdicts calls, Program& program);

/// Leaves out the warnings that were shown when an object was compiled. Fails if any of the others is an error.
void report_findings(frontend::Diagnostics findings, Program& program, Reporter& reporter);

/// All of those steps, after which the program can be lowered.
void plan(const BuildOptions& options, Program& program, Reporter& reporter);

/// extract() and plan().
Program examine(const BuildOptions& options, Reporter& reporter);

}  // namespace sluice::tools
