// `sluice build`.
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/compile.hpp"
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/steps.hpp"

namespace sluice::tools {

void build_command(const CommandLine& line, Reporter& reporter) {
  const Compiler compiler(line.compiler);
  compiler.check_flags(flags_for(line, ""));
  const Program program = examine(line, reporter);
  if (line.compiles_only) return compile_objects(line, program, compiler, reporter);
  compile_and_link(line, program, compiler, line.output.value_or("a.out"), reporter);
}

}  // namespace sluice::tools
