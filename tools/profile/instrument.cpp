#include "tools/profile/instrument.hpp"

#include "frontend/syntax/edits.hpp"
#include "tools/pipeline/compile.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/profile/harness.hpp"
#include "tools/support/failure.hpp"

namespace sluice::profile {
namespace {

using analysis::Probe;
using tools::operator+;

void place_probe(const Probe& probe, std::size_t counter, frontend::Edits& edits) {
  const std::string hit = fmt::format("sluice_hit({})", counter);
  switch (probe.kind) {
    case Probe::Kind::statement: return edits.insert(probe.range.begin, hit + "; ");
    // This needs no end, and leaves a later `else` to the user's `if`.
    case Probe::Kind::substatement: return edits.insert(probe.range.begin, "if (!" + hit + ") {} else ");
    case Probe::Kind::evaluation: return edits.wrap(probe.range, "((void)" + hit + ", ", ")");
    case Probe::Kind::when_true: return edits.wrap(probe.range, "(((", ") ? 1 : 0) && " + hit + ')');
    case Probe::Kind::when_false: return edits.wrap(probe.range, "(((", ") ? 1 : 0) || !" + hit + ')');
  }
}

/// Returns the new text of the files that change, by their real paths.
std::map<std::string, std::string> place_probes(const Subject& subject, const Options& options, Instrumented& result) {
  std::map<std::string, frontend::Edits> edits;
  for (const Function& function : subject.functions) {
    frontend::Edits& file = edits.try_emplace(function.real_path, subject.files.at(function.real_path)).first->second;
    result.plans.push_back(options.counts_all ? analysis::CounterPlan(function)
                                              : analysis::CounterPlan(function, function.estimates));
    for (const analysis::Index block : result.plans.back().counted())
      place_probe(function.blocks[block].probe, result.counters++, file);
  }
  std::map<std::string, std::string> texts;
  for (const auto& [path, each] : edits) texts[path] = each.apply().text;
  return texts;
}

/// The line of the harness that an error, or one of its notes, points at; or 0.
unsigned line_in(const Path& harness, const frontend::Diagnostic& diagnostic) {
  const frontend::Place& place = diagnostic.place;
  if (place.file != nullptr && place.file->path() == harness) return place.file->position(place.range.begin).line;
  for (const frontend::Diagnostic& note : diagnostic.notes) {
    if (const unsigned line = line_in(harness, note)) return line;
  }
  return 0;
}

/// The program itself has passed, so an error is due to an input or to this tool.
[[noreturn]] void explain(std::vector<frontend::Diagnostic> errors, const Subject& subject, const Harness& harness,
                          const Path& harness_path) {
  std::erase_if(errors, [](const frontend::Diagnostic& each) { return each.severity != frontend::Severity::error; });
  const auto error = llvm::find_if(errors, [&](const auto& each) { return line_in(harness_path, each) != 0; });
  if (error == errors.end() || !subject.target) {
    const auto& [file, range] = errors[0].place;
    const std::string where =
        file ? fmt::format("{}:{}", file->path(), file->position(range.begin).line) : "the program";
    if (!harness.text.empty() && errors[0].text.starts_with("redefinition of"))
      tools::fail("{} clashes with <random> or <cmath>, which draw the inputs: {}", where, errors[0].text);
    throw tools::Failure(tools::Status::program_error,
                         fmt::format("cannot put counters into {}: {}", where, errors[0].text));
  }
  const auto input = harness.inputs_at.find(line_in(harness_path, *error));
  if (input == harness.inputs_at.end())
    tools::fail("cannot call '{}' by itself: {}", subject.target->name, error->text);
  const auto& [name, spec] = input->second;
  if (error->text.starts_with("use of undeclared identifier '" + name + "'"))
    tools::fail("'{}' has no input '{}'; expected {}", subject.target->name, name, list_input_names(*subject.target));
  llvm::StringRef reason = error->text;
  if (reason.starts_with("static assertion failed")) reason = reason.split("': ").second;
  tools::fail("cannot use the input '{}={}': {}", name, spec, reason.str());
}

Path compile_sampler(const std::string& part, const tools::Compiler& compiler, const Words& program_flags,
                     const Path& workspace) {
  Path object = workspace / (part + ".o");
  Words command = compiler.command() + Words{"-std=c++20", "-O1", "-fPIC", "-w"};
  llvm::copy_if(program_flags, std::back_inserter(command),
                [](const std::string& flag) { return flag.starts_with("-m"); });
  if (tools::run_all({command + Words{"-c", tools::resource_folder() / "sampler" / (part + ".cpp"), "-o", object}}))
    tools::fail("the C++ compiler '{}' cannot build Sluice's sampler", compiler.name());
  return object;
}

}  // namespace

Instrumented instrument(const Subject& subject, const Options& options, const Path& workspace,
                        tools::Reporter& reporter) {
  Instrumented result{workspace / "program", {}, 0};
  std::map<std::string, std::string> texts = place_probes(subject, options, result);
  tools::CommandLine line = options.build;
  line.may_fuse = false;  // which would only take time to compile
  line.profile.reset();
  line.compile_flags = line.compile_flags +
                       Words{"-w", "-fno-lto", "-isystem", tools::resource_folder(), "-include", "sampler/probe.hpp"};

  Harness harness;
  const Path harness_path = workspace / (subject.target && subject.target->is_filter ? "harness.xhpp" : "harness.hpp");
  if (!options.runs_program && subject.target) {
    harness = write_harness(subject, *subject.target, options.inputs);
    tools::write_file(harness_path, harness.text);
    texts.try_emplace(subject.target_unit, subject.files.at(subject.target_unit).file->text());
    texts[subject.target_unit] += fmt::format("\n\n#include <{}>\n", harness_path.filename().string());
    line.compile_flags = line.compile_flags + Words{"-I", workspace, "-ffunction-sections", "-fdata-sections"};
    // The files may be a part of a program, whose other functions need what is not here.
    line.link_inputs.emplace_back("-Wl,--wrap=main,--gc-sections");
  }

  tools::Editing editing;
  for (auto& [path, text] : texts)
    editing.unsaved.push_back(
        std::make_shared<frontend::SourceFile>(subject.files.at(path).file->path(), std::move(text)));
  frontend::Diagnostics diagnostics;
  tools::Program program = tools::extract(line, diagnostics, editing);
  if (diagnostics.has_errors()) explain(diagnostics.list(), subject, harness, harness_path);
  program.is_closed = false;
  line.analysis.levels = {};
  tools::Reporter muted;  // the warnings have been shown, in the user's own text
  muted.keep();
  plan(line, program, muted);

  const tools::Compiler compiler(line.compiler);
  line.link_inputs.push_back(compile_sampler("sampler", compiler, line.compile_flags, workspace));
  if (subject.is_in_c && !options.runs_program)
    line.link_inputs.push_back(compile_sampler("c_inputs", compiler, line.compile_flags, workspace));
  try {
    compile_and_link(line, program, compiler, result.executable, reporter);
  } catch (const tools::Failure& failure) {
    if (harness.text.empty() || failure.what() != std::string_view("linking failed")) throw;
    throw tools::Failure(
        tools::Status::program_error,
        "linking failed; add the file that defines what is missing, or for a global '--input NAME=...'");
  }
  return result;
}

}  // namespace sluice::profile
