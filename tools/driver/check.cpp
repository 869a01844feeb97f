// `sluice check`.
#include <algorithm>

#include "frontend/clang/flags.hpp"
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/pipeline/toolchain.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::tools {

void check_unknown_flags(const BuildOptions& options) {
  const auto is_doubtful = [](const frontend::Flag& flag) {
    return flag.kind == frontend::Flag::Kind::unknown || flag.name == "-std=" || flag.name.starts_with("-O") ||
           flag.name.starts_with("-m");
  };
  if (std::ranges::any_of(frontend::read_flags(options.compile_flags), is_doubtful))
    Compiler(options.compiler).check_flags(options.compile_flags);
}

void check_command(const CommandLine& line, Reporter& reporter) {
  check_unknown_flags(line);
  Program program = extract(line, reporter);
  const Stopwatch watch;
  link(program, reporter);
  analysis::Result result = analyse(line, program);
  llvm::outs() << result.dump;
  if (line.analysis.dump == analysis::Dump::cost) {
    llvm::outs() << fmt::format(
        "seconds to parse and check: {:.2f}\nseconds to extract: {:.2f}\nseconds to analyse: {:.2f}\n",
        program.checking_seconds, program.extracting_seconds, watch.seconds());
  }
  report_findings(std::move(result.diagnostics), program, reporter);
}

}  // namespace sluice::tools
