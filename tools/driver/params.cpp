// `sluice params`.
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/steps.hpp"

namespace sluice::tools {

void params_command(const CommandLine& line, Reporter& reporter) {
  check_unknown_flags(line);
  Program program = extract(line, reporter);
  link(program, reporter);
  plan_tuning(line, program, reporter);
  plan_replication(line, analyse(line, program).verdicts, program);
  const analysis::Listing listing = list_parameters(program);
  llvm::outs() << (line.lists_json ? listing.to_json() : listing.to_table());
}

}  // namespace sluice::tools
