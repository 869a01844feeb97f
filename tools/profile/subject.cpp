#include "tools/profile/subject.hpp"

#include <llvm/ADT/StringExtras.h>

#include "analysis/extract/extract.hpp"
#include "analysis/profile/forecast.hpp"
#include "tools/pipeline/models.hpp"
#include "tools/support/failure.hpp"

namespace sluice::profile {
namespace {

using analysis::Callable;
using analysis::FunctionKey;
using tools::fail;

struct Findings {
  std::map<FunctionKey, analysis::SourceFunction> functions;
  std::map<FunctionKey, std::pair<Callable, std::size_t>> candidates;  // each with the number of its source
  analysis::Linker code;
  std::vector<std::map<std::string, analysis::GlobalName>> globals;  // for each source
};

bool names_specialisation(const Options& options) {
  return llvm::StringRef(options.function).split("operator").first.contains('<');
}

/// A template's specialisation is looked up at the end of the first source.
frontend::SourceRef with_wanted_alias(const Options& options) {
  const frontend::SourceRef file = tools::read_source(options.build.sources[0]);
  return std::make_shared<frontend::SourceFile>(
      file->path(),
      fmt::format("{}\n\nusing {} = decltype(&{});\n", file->text(), analysis::wanted_alias, options.function));
}

tools::Program read_program(const Options& options, Findings& findings, tools::Reporter& reporter) {
  tools::Editing editing;
  if (names_specialisation(options)) editing.unsaved.push_back(with_wanted_alias(options));
  editing.inspect = [&](const frontend::Checker& checked) {
    for (const Callable& each : analysis::find_callables(checked, options.function))
      findings.candidates.try_emplace(each.key, each, findings.globals.size());
    for (analysis::SourceFunction& each : analysis::trace_functions(checked))
      findings.functions.try_emplace(key_of(each), std::move(each));
    findings.code.add(analysis::extract_everything(checked, tools::read_models(options.build.models)));
    auto& globals = findings.globals.emplace_back();
    for (const Input& input : options.inputs) {
      for (const std::string& name : {input.name, input.spec}) {
        if (const std::optional<analysis::GlobalName> found = analysis::find_global(checked, name))
          globals.emplace(name, *found);
      }
    }
  };
  frontend::Diagnostics diagnostics;
  tools::Program program = tools::extract(options.build, diagnostics, editing);
  if (diagnostics.has_errors() && !editing.unsaved.empty()) {
    const frontend::Diagnostic& first = diagnostics.list().front();
    const std::string_view text = editing.unsaved[0]->text();
    if (first.place.file == editing.unsaved[0] && first.place.range.begin > text.rfind("\nusing "))
      fail("cannot find '{}' in '{}': {}", options.function, first.place.file->path(), first.text);
  }
  reporter.report(std::move(diagnostics));
  program.is_closed &= options.runs_program && !options.is_static;
  plan(options.build, program, reporter);
  return program;
}

unsigned line_of(const Callable& callable) { return callable.place.file->position(callable.place.range.begin).line; }

const std::pair<Callable, std::size_t>& choose_target(const Options& options, const Findings& findings) {
  std::vector<const std::pair<Callable, std::size_t>*> fitting;
  Words places;
  for (const auto& [key, each] : findings.candidates) {
    if (options.line == 0 || options.line == line_of(each.first)) fitting.push_back(&each);
    places.push_back(fmt::format("'{}:{}' in {}", each.first.name, line_of(each.first), each.first.place.file->path()));
  }
  if (places.empty()) fail("these files define no function or filter '{}'", options.function);
  // Of those on one line of several files, the first source's.
  if (options.line != 0 && !fitting.empty())
    return **std::ranges::min_element(fitting, {}, [](const auto* each) { return each->second; });
  if (fitting.size() != 1)
    fail("cannot tell which '{}' is meant; name {}", options.function, llvm::join(places, " or "));
  return *fitting[0];
}

/// A lambda belongs to the function that it stands in, whoever calls it.
void add_nested(std::vector<Function>& functions) {
  const Function* outer = nullptr;
  for (Function& each : functions) {
    const bool is_nested =
        outer != nullptr && outer->real_path == each.real_path && outer->place.range.contains(each.place.range.begin);
    if (is_nested && !each.calls) each.calls = outer->calls;
    if (!is_nested && each.calls) outer = &each;
  }
}

}  // namespace

Subject study(const Options& options, tools::Reporter& reporter) {
  Findings findings;
  const tools::Program program = read_program(options, findings, reporter);
  Subject subject;
  for (const tools::CheckedSource& source : program.sources) {
    for (const frontend::UnitFile& file : source.unit.files) subject.files.try_emplace(file.real_path, file.syntax);
    subject.uses_sluice |= source.unit.uses_sluice;
  }
  for (const tools::CheckedSource& source : program.sources) {
    for (const std::string& header : forced_headers(source)) subject.files.erase(header);
  }

  const analysis::Module code = findings.code.take();
  const analysis::Forecast forecast(code);
  std::map<FunctionKey, double> calls;
  if (!options.function.empty()) {
    const auto& [target, source] = choose_target(options, findings);
    if (!findings.functions.contains(target.key) || !subject.files.contains(target.key.first))
      fail("cannot count the blocks of '{}', since a macro, a library or '-include' brings it in", target.name);
    subject.target = target;
    subject.target_unit = program.sources[source].unit.files[0].real_path;
    subject.globals = findings.globals[source];
    for (const auto& others : findings.globals) {
      for (auto& [name, global] : subject.globals) {
        if (!global.is_defined && others.contains(name) && others.at(name).is_defined) global = others.at(name);
      }
    }
    for (auto& [name, global] : subject.globals) {
      constexpr std::uint64_t room_for_unsized_array = 65536;
      if (!global.is_defined && is_array(global) && global.shape[0].size == 0)
        global.shape[0].size = room_for_unsized_array;
    }
    subject.is_in_c = tools::is_c_source(program.sources[source].path);
    calls = forecast.calls_from(target.key);
  }
  for (const auto& [key, each] : findings.functions) {
    if (!subject.files.contains(key.first)) continue;
    Function& function =
        subject.functions.emplace_back(Function{each, forecast.runs_in(each), forecast.knows(each), {}});
    if (!subject.target || calls.contains(key)) function.calls = subject.target ? calls.at(key) : 1;
  }
  add_nested(subject.functions);
  return subject;
}

}  // namespace sluice::profile
