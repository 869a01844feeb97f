#include "tools/driver/graphviz.hpp"

#include <llvm/Support/Program.h>

#include "tools/support/failure.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

void render_graph(const std::string& dot, const Path& output) {
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName("dot");
  if (!program)
    fail("writing '{}' needs Graphviz's 'dot' on the PATH; install it, or write a .dot file", output.string());
  const SignalGuard signals;
  const TemporaryFolder workspace;
  const Path input = workspace.path() / "graph.dot";
  const Path picture = workspace.path() / "picture";
  write_file(input, dot);
  const Output result = capture({*program, "-T" + output.extension().string().substr(1), "-o", picture, input});
  const std::optional<std::string> bytes = result.succeeded ? try_read(picture) : std::nullopt;
  if (!bytes) fail("Graphviz could not draw the graph: {}", llvm::StringRef(result.text).trim().str());
  write_file(output, *bytes);
}

}  // namespace sluice::tools
