// `sluice profile`.
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/toolchain.hpp"
#include "tools/profile/sampling.hpp"
#include "tools/support/command.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/large_stack.hpp"

namespace sluice::profile {
namespace {

using tools::operator+;

std::string with_errors(const std::string& text, const Outcome& outcome) {
  return outcome.errors.empty() ? text : text + "; its last words:\n" + outcome.errors;
}

/// Fails if a sample has.
void report_trouble(const Results& results, const Options& options, tools::Reporter& reporter) {
  if (const auto& run = results.first_with_status)
    reporter.warn(
        with_errors(fmt::format("run {} ended with status {}", run->number, run->outcome.exit_status), run->outcome));
  if (!results.has_converged && results.samples > 0 && (options.wants_json || options.output))
    reporter.warn(fmt::format("some blocks did not converge in {} samples", results.samples));
  frontend::Diagnostics diagnostics;
  for (const auto& [number, outcome] : results.first_failures) {
    const char* const kind = options.runs_program ? " with the arguments " : " with ";
    diagnostics.error({}, "{}",
                      with_errors(fmt::format("sample {} {}{}{}", number, outcome.fault,
                                              outcome.input.empty() ? "" : kind, outcome.input),
                                  outcome));
  }
  reporter.show(std::move(diagnostics));
  if (results.failures == 0) return;
  throw tools::Failure(tools::Status::program_error,
                       results.samples == 0 ? "no sample succeeded"
                                            : fmt::format("{} of {} samples failed, and the means leave them out",
                                                          results.failures, results.failures + results.samples));
}

void publish(const Results& results, const Options& options) {
  const std::string text = options.wants_json ? to_json(results, options) : to_annotated_source(results, options);
  if (options.output && *options.output != "-") return tools::write_file(*options.output, text);
  llvm::outs() << text;
  llvm::outs().flush();
}

int profile(const Words& words, tools::Reporter& reporter) {
  Options options = parse_options(words);
  if (options.wants_help) return llvm::outs() << help_text, 0;
  if (options.build.reports_sarif) reporter.use_sarif();
  std::optional<tools::LargeStack> stack(std::in_place);
  if (!options.is_static) tools::Compiler(options.build.compiler).check_flags(tools::flags_for(options.build, ""));
  const Subject subject = study(options, reporter);
  if (options.is_static) {
    const Results results = estimate(subject);
    if (results.functions.empty() && subject.target)
      tools::fail("cannot estimate '{}': {}", options.function, subject.target->obstacle);
    return publish(results, options), 0;
  }

  const tools::SignalGuard signals;
  // A launcher such as ccache knows the generated files again only under the same paths.
  const tools::TemporaryFolder workspace("profile " + absolute(options.build.sources[0]).string());
  // The runtime's threads outlive their statement, so a first build would be in vain.
  const bool runs_filters = options.runs_program ? subject.uses_sluice : subject.target && subject.target->is_filter;
  options.counts_all |= runs_filters && !options.always_derives;
  std::optional<Results> results;
  for (; !results; options.counts_all = true) {
    if (!stack) stack.emplace();
    const Instrumented program = instrument(subject, options, workspace.path(), reporter);
    stack.reset();
    results = sample(subject, program, options);
  }
  if (results->samples > 0) publish(*results, options);
  report_trouble(*results, options, reporter);
  return 0;
}

}  // namespace
}  // namespace sluice::profile

int main(int argc, char** argv) {
  return sluice::tools::run_command({argv + 1, argv + argc}, sluice::profile::profile);
}
