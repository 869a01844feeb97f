// `sluice ast`.
#include "frontend/syntax/parse.hpp"
#include "tools/driver/subcommands.hpp"

namespace sluice::tools {

void ast_command(const CommandLine& line, Reporter& reporter) {
  frontend::Diagnostics diagnostics;
  const frontend::SyntaxTree tree = frontend::parse(read_source(line.sources[0]), nullptr, diagnostics);
  diagnostics.tidy();
  reporter.report(std::move(diagnostics));
  llvm::outs() << describe(tree);
}

}  // namespace sluice::tools
