// `sluice graph`.
#include "tools/driver/graphviz.hpp"
#include "tools/driver/subcommands.hpp"
#include "tools/pipeline/run_report.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

analysis::Chains chains_of(const Program& program) {
  analysis::Chains chains;
  for (const CheckedSource& source : program.sources) {
    for (const auto& [file, plan] : llvm::zip(source.unit.files, source.tuning)) {
      for (const auto& [start, statement] : plan.statements) {
        for (const analysis::TunedStage& stage : statement.stages) {
          if (!stage.inlined_into.empty()) chains[{file.real_path, stage.start}] = stage.inlined_into;
        }
      }
    }
  }
  return chains;
}

std::string draw_as_dot(const CommandLine& line, Reporter& reporter) {
  Program program = extract(line, reporter);
  link(program, reporter);
  plan_tuning(line, program, reporter);
  BuildOptions options = static_cast<const BuildOptions&>(line);
  options.analysis.dump = analysis::Dump::graphs;
  options.analysis.chains = chains_of(program);
  if (line.report) options.analysis.loads = read_loads(*line.report, program, reporter);
  analysis::Result result = analyse(options, program);
  report_findings(std::move(result.diagnostics), program, reporter);
  return std::move(result.dump);
}

}  // namespace

void graph_command(const CommandLine& line, Reporter& reporter) {
  check_unknown_flags(line);
  const std::string dot = draw_as_dot(line, reporter);
  if (dot.empty()) throw Failure(Status::program_error, "there is no graph to draw, since the analyses stopped");
  if (!line.output || *line.output == "-") {
    llvm::outs() << dot;
  } else if (line.output->extension() == ".dot") {
    write_file(*line.output, dot);
  } else {
    render_graph(dot, *line.output);
  }
}

}  // namespace sluice::tools
