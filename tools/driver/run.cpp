// `sluice run`.
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/run_cache.hpp"
#include "tools/pipeline/steps.hpp"

namespace sluice::tools {

Path executable_to_run(const CommandLine& line, Reporter& reporter) {
  const Compiler compiler(line.compiler);
  const RunCache cache(line, compiler);
  if (const std::optional<Path> executable = cache.find()) {
    reporter.replay(RunCache::transcript_of(*executable));
    return *executable;
  }
  compiler.check_flags(flags_for(line, ""));
  const Program program = examine(line, reporter);
  const Inputs inputs = compile_and_link(line, program, compiler, cache.scratch_path(), reporter);
  return cache.store(inputs, reporter.transcript());
}

}  // namespace sluice::tools
