#include "tools/pipeline/steps.hpp"
#include "analysis/checks/replication.hpp"
#include "analysis/checks/symbols.hpp"
#include "analysis/ir/verifier.hpp"
#include "analysis/tuning/parameters.hpp"
#include "analysis/tuning/verdict_plan.hpp"
#include "frontend/basic/invariant.hpp"
#include "tools/pipeline/profile_use.hpp"
#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

/// The same in every run, whatever the file was called there.
std::string fingerprint(const frontend::Diagnostic& diagnostic) {
  std::error_code ignored;
  const std::string path =
      diagnostic.place.file ? std::filesystem::canonical(diagnostic.place.file->path(), ignored).string() : "";
  return fmt::format("{}:{}:{}", path, diagnostic.place.range.begin, diagnostic.flag);
}

void check_symbols(Program& program, const std::vector<const analysis::Summary*>& summaries, Reporter& reporter) {
  analysis::ProgramOptions options;
  options.is_closed = program.is_closed;
  options.open = [&](const std::string& path) { return program.texts.open(path); };
  if (options.is_closed && summaries.size() == 1 && !program.sources.empty() &&
      program.sources[0].unit.files[0].source().text().empty())
    throw Failure(Status::program_error,
                  fmt::format(frontend::message::empty_program, program.sources[0].path.string()));
  reporter.report(analysis::check_program(summaries, options));
}

}  // namespace

Program examine(const BuildOptions& options, Reporter& reporter) {
  Program program = extract(options, reporter);
  plan(options, program, reporter);
  return program;
}

void plan(const BuildOptions& options, Program& program, Reporter& reporter) {
  std::string files;
  for (const CheckedSource& source : program.sources) files += fmt::format(" '{}'", source.path.string());
  const frontend::Activity activity("while analysing the program%s", files.c_str());
  link(program, reporter);
  plan_tuning(options, program, reporter);
  analysis::Result result = analyse(options, program);
  plan_replication(options, std::move(result.verdicts), program);
  program.repairs = std::move(result.repairs);
  report_findings(std::move(result.diagnostics), program, reporter);
}

void link(Program& program, Reporter& reporter) {
  std::vector<const analysis::Summary*> summaries;
  for (const CheckedSource& source : program.sources) {
    summaries.push_back(&source.summary);
    program.texts.add(source.unit);
  }
  for (const analysis::Summary& each : program.compiled) {
    summaries.push_back(&each);
    for (const analysis::File& file : each.code.files) program.compiled_files.insert(file.real_path);
  }
  check_symbols(program, summaries, reporter);
  analysis::Linker linker;
  for (const analysis::Summary* each : summaries) linker.add(each->code);
  program.code = linker.take();
  analysis::verify(program.code);
}

void plan_tuning(const BuildOptions& options, Program& program, Reporter& reporter) {
  const auto open = [&](const std::string& path) { return program.texts.open(path); };
  analysis::Estimates estimates(program.code, options.profile
                                                  ? read_profile(*options.profile, program.code, open, reporter)
                                                  : analysis::Measurements());
  for (CheckedSource& source : program.sources)
    source.tuning = analysis::plan_tuning(source.unit, estimates, source.may_fuse);
}

analysis::Result analyse(const BuildOptions& options, Program& program) {
  analysis::Sources sources;
  sources.open = [&](const analysis::File& file) { return program.texts.open(file.real_path); };
  sources.outline_of = [&](const analysis::File& file) -> const analysis::FileOutline* {
    // Other objects may have a header's inline functions too, and the linker might keep theirs.
    const auto is_it = [&](const CheckedSource& source) { return source.unit.files[0].real_path == file.real_path; };
    const auto outline = program.outlines.find(file.real_path);
    const bool is_ours = !program.compiled_files.contains(file.real_path) &&
                         (!options.is_partial || llvm::any_of(program.sources, is_it));
    return is_ours && outline != program.outlines.end() ? &outline->second : nullptr;
  };
  analysis::Options wanted = options.analysis;
  wanted.is_linked = !options.is_partial;
  return analysis::analyse(program.code, sources, wanted);
}

void plan_replication(const BuildOptions& options, analysis::Verdicts calls, Program& program) {
  const analysis::Module& code = program.code;
  llvm::DenseSet<analysis::NameId> overrides;
  for (const analysis::Override& each : code.overrides) overrides.insert(each.function);
  // A definition speaks for itself to callers that are compiled apart, and to virtual calls.
  const auto needs_traits = [&](const analysis::Function& filter) {
    return !program.compiled_files.contains(code.files[code.sites[filter.site].file].real_path) &&
           (!program.is_closed || overrides.contains(filter.id));
  };
  const analysis::VerdictPlanner planner(std::move(calls),
                                         analysis::judge_definitions(code, needs_traits, options.analysis.steps()));
  for (CheckedSource& source : program.sources) planner.apply(source.unit, source.tuning);
  program.linked_verdicts =
      planner.for_linking([&](const std::string& path) { return program.compiled_files.contains(path); });
}

void report_findings(frontend::Diagnostics findings, Program& program, Reporter& reporter) {
  std::set<std::string> reported;
  for (const analysis::Summary& each : program.compiled) reported.insert(each.reported.begin(), each.reported.end());
  std::erase_if(findings.list(), [&](const frontend::Diagnostic& each) {
    return each.place.file && reported.contains(fingerprint(each));
  });
  for (const frontend::Diagnostic& each : findings.list()) {
    for (CheckedSource& source : program.sources) source.summary.reported.push_back(fingerprint(each));
  }
  reporter.report(std::move(findings));
}

}  // namespace sluice::tools
