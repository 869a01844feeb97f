#include "tools/driver/whole_program.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include "analysis/extract/extract.hpp"
#include "analysis/program.hpp"
#include "analysis/replication.hpp"
#include "analysis/tuning/parameters.hpp"
#include "analysis/tuning/verdict_plan.hpp"
#include "tools/driver/failure.hpp"
#include "tools/driver/front_end_flags.hpp"
#include "tools/driver/header_cache.hpp"
#include "tools/driver/profile_use.hpp"
#include "tools/driver/run_report.hpp"
#include "tools/driver/stopwatch.hpp"

namespace sluice::driver {
namespace {

Path summary_path(const Path& object) { return object.string() + ".sluice"; }

/// The text of the files that diagnostics point into.
class Texts {
 public:
  explicit Texts(const Program& program) {
    for (const CheckedSource& source : program.sources) {
      for (const frontend::UnitFile& file : source.unit.files) files_.emplace(file.real_path, file.syntax.file);
    }
  }

  frontend::SourceRef open(const std::string& path) {
    const auto [entry, is_new] = files_.try_emplace(path);
    std::optional<std::string> text = is_new ? try_read(path) : std::nullopt;
    const std::string here = std::filesystem::current_path() / "";
    if (text)
      entry->second = std::make_shared<frontend::SourceFile>(path.substr(path.starts_with(here) ? here.size() : 0),
                                                             std::move(*text));
    return entry->second;
  }

 private:
  std::map<std::string, frontend::SourceRef> files_;
};

/// An object has one summary, tied to its hash. An installed library has a line for each of its files.
void read_summaries(const CommandLine& line, Program& program, frontend::Diagnostics& diagnostics) {
  std::size_t known = line.sources.size();
  for (const Path& object : line.objects) {
    const std::string text = try_read(summary_path(object)).value_or("");
    const std::string hash = object.extension() == ".o" && !text.empty() ? hash_file(object) : "";
    for (const llvm::StringRef each : llvm::split(text, '\n')) {
      std::optional<analysis::Summary> summary = analysis::deserialise(each, hash);
      if (!summary && analysis::is_of_another_version(each)) {
        diagnostics.add(
            make_warning(frontend::Warning::incomplete, {}, frontend::message::outdated_summary, object.string()));
        break;
      }
      if (summary) program.compiled.push_back(std::move(*summary));
      if (summary && !hash.empty()) ++known;
    }
  }
  // A library, or an object with no summary, may define anything.
  program.is_closed = line.links() && known == line.link_inputs.size();
}

frontend::SourceRef open_source(const Path& path, const Editing& editing) {
  const auto unsaved = std::ranges::find(editing.unsaved, path.string(), &frontend::SourceFile::path);
  return unsaved != editing.unsaved.end() ? *unsaved : read_source(path);
}

/// A project's many files would only push one another out of the cache.
decltype(frontend::Options::find_precompiled) header_cache_for(const CommandLine& line) {
  if (line.command == Command::lsp || line.command == Command::step) return nullptr;
  const bool may_write = line.command == Command::build || line.runs();
  return [may_write](const frontend::LeadingHeaders& headers) { return find_precompiled(headers, may_write); };
}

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

/// The same in every run, whatever the file was called there.
std::string fingerprint(const frontend::Diagnostic& diagnostic) {
  std::error_code ignored;
  const std::string path =
      diagnostic.place.file ? std::filesystem::canonical(diagnostic.place.file->path(), ignored).string() : "";
  return fmt::format("{}:{}:{}", path, diagnostic.place.range.begin, diagnostic.flag);
}

void check_symbols(const Program& program, const std::vector<const analysis::Summary*>& summaries, Texts& texts,
                   Reporter& reporter) {
  analysis::ProgramOptions options;
  options.is_closed = program.is_closed;
  options.open = [&](const std::string& path) { return texts.open(path); };
  if (options.is_closed && summaries.size() == 1 && !program.sources.empty() &&
      program.sources[0].unit.files[0].source().text().empty())
    throw Failure(Status::program_error,
                  fmt::format(frontend::message::empty_program, program.sources[0].path.string()));
  reporter.report(analysis::check_program(summaries, options));
}

/// Tells the code of the sources, and that of the objects which they link, how each replicated call may run.
void plan_replication(analysis::Verdicts calls, const std::set<std::string>& compiled_files, std::uint64_t budget,
                      Program& program) {
  const analysis::Module& code = program.code;
  llvm::DenseSet<analysis::NameId> overrides;
  for (const analysis::Override& each : code.overrides) overrides.insert(each.function);
  // A definition speaks for itself to callers that are compiled apart, and to virtual calls.
  const auto needs_traits = [&](const analysis::Function& filter) {
    return !compiled_files.contains(code.files[code.sites[filter.site].file].real_path) &&
           (!program.is_closed || overrides.contains(filter.id));
  };
  const analysis::VerdictPlanner planner(std::move(calls), analysis::judge_definitions(code, needs_traits, budget));
  for (CheckedSource& source : program.sources) planner.apply(source.unit, source.tuning);
  program.linked_verdicts = planner.for_linking([&](const std::string& path) { return compiled_files.contains(path); });
}

}  // namespace

std::set<std::string> forced_headers(const CheckedSource& source) {
  const std::vector<frontend::UnitFile>& files = source.unit.files;
  std::vector<std::size_t> forced;
  for (std::size_t flag = 1; flag < source.flags.size(); ++flag) {
    if (source.flags[flag - 1] != "-include") continue;
    const Path name = Path(source.flags[flag]).lexically_normal();
    for (std::size_t i = 1; i < files.size(); ++i) {
      if (Path(files[i].source().path()).lexically_normal().native().ends_with(name.native())) forced.push_back(i);
    }
  }
  std::set<std::string> paths;
  while (!forced.empty()) {
    const std::size_t index = forced.back();
    forced.pop_back();
    if (!paths.insert(files[index].real_path).second) continue;
    for (const frontend::Include& include : files[index].includes) forced.push_back(include.file);
  }
  return paths;
}

bool may_fuse(const CommandLine& line, const Path& source) {
  const Words flags = flags_for(line, source);
  const auto is_level = [](const std::string& flag) { return flag.starts_with("-O"); };
  return line.may_fuse && *llvm::find_if(llvm::reverse(flags), is_level) != "-O0";
}

Program extract(const CommandLine& line, frontend::Diagnostics& diagnostics, const Editing& editing) {
  const Stopwatch whole;
  Program program;
  const bool is_last_word = line.command == Command::check || line.command == Command::lsp;
  for (const Path& path : line.sources) {
    CheckedSource& source = program.sources.emplace_back(CheckedSource{path, flags_for(line, path), {}, {}, true, {}});
    source.may_fuse = may_fuse(line, path);
    analysis::Module code;
    const auto inspect = [&](const frontend::Checker& checked) {
      const Stopwatch watch;
      code = analysis::extract(checked, program.outlines);
      program.extracting_seconds += watch.seconds();
      if (editing.inspect) editing.inspect(checked);
    };
    source.unit =
        frontend::check_unit(open_source(path, editing),
                             {front_end_flags(line, path), resource_folder(), is_last_word, inspect, editing.unsaved,
                              editing.preamble_folder, header_cache_for(line), editing.is_quick});
    source.summary = analysis::summarise(source.unit, std::move(code));
    diagnostics.append(std::exchange(source.unit.diagnostics, {}));
  }
  program.checking_seconds = whole.seconds() - program.extracting_seconds;
  diagnostics.tidy();  // a header's errors are met once for each file that includes it
  for (const CheckedSource& source : program.sources) {
    for (const std::string& header : forced_headers(source)) program.outlines.erase(header);
  }
  read_summaries(line, program, diagnostics);
  line.analysis.levels.enforce(diagnostics);
  return program;
}

Program extract(const CommandLine& line, Reporter& reporter) {
  frontend::Diagnostics diagnostics;
  Program program = extract(line, diagnostics);
  reporter.report(std::move(diagnostics));
  return program;
}

void analyse(const CommandLine& line, Program& program, Reporter& reporter) {
  std::vector<const analysis::Summary*> summaries;
  summaries.reserve(program.sources.size() + program.compiled.size());
  for (const CheckedSource& source : program.sources) summaries.push_back(&source.summary);
  std::set<std::string> compiled_files;
  std::set<std::string> reported;
  for (const analysis::Summary& each : program.compiled) {
    summaries.push_back(&each);
    for (const analysis::File& file : each.code.files) compiled_files.insert(file.real_path);
    reported.insert(each.reported.begin(), each.reported.end());
  }
  Texts texts(program);
  check_symbols(program, summaries, texts, reporter);

  const bool is_partial = line.compiles_only || line.command == Command::emit;
  analysis::Sources sources;
  sources.open = [&](const analysis::File& file) { return texts.open(file.real_path); };
  sources.outline_of = [&](const analysis::File& file) -> const analysis::FileOutline* {
    // Other objects may have a header's inline functions too, and the linker might keep theirs.
    const auto is_it = [&](const CheckedSource& source) { return source.unit.files[0].real_path == file.real_path; };
    const auto outline = program.outlines.find(file.real_path);
    const bool is_ours =
        !compiled_files.contains(file.real_path) && (!is_partial || llvm::any_of(program.sources, is_it));
    return is_ours && outline != program.outlines.end() ? &outline->second : nullptr;
  };
  const Stopwatch watch;
  analysis::Linker linker;
  for (const analysis::Summary* each : summaries) linker.add(each->code);
  const analysis::Module& linked = program.code = linker.take();
  if (line.command != Command::check) {
    const auto open = [&](const std::string& path) { return texts.open(path); };
    analysis::Estimates estimates(
        linked, line.profile ? read_profile(*line.profile, linked, open, reporter) : analysis::Measurements());
    for (CheckedSource& source : program.sources) source.tuning = plan_tuning(source.unit, estimates, source.may_fuse);
  }
  analysis::Options options = line.analysis;
  options.is_linked = !is_partial;
  if (line.command == Command::graph) options.chains = chains_of(program);
  if (line.report) options.loads = read_loads(*line.report, program, reporter);
  analysis::Result result = analysis::analyse(linked, sources, options);
  if (line.command != Command::check && line.command != Command::lsp)
    plan_replication(std::move(result.verdicts), compiled_files, options.steps(), program);
  if (line.command == Command::params) return;

  std::erase_if(result.diagnostics.list(), [&](const frontend::Diagnostic& each) {
    return each.place.file && reported.contains(fingerprint(each));
  });
  for (const frontend::Diagnostic& each : result.diagnostics.list()) {
    for (CheckedSource& source : program.sources) source.summary.reported.push_back(fingerprint(each));
  }
  program.repairs = std::move(result.repairs);
  program.dump = std::move(result.dump);
  if (line.analysis.dump == analysis::Dump::cost) {
    program.dump +=
        fmt::format("seconds to parse and check: {:.2f}\nseconds to extract: {:.2f}\nseconds to analyse: {:.2f}\n",
                    program.checking_seconds, program.extracting_seconds, watch.seconds());
  }
  if (line.command != Command::graph) llvm::outs() << program.dump;
  reporter.report(std::move(result.diagnostics));
}

Program examine(const CommandLine& line, Reporter& reporter) {
  Program program = extract(line, reporter);
  analyse(line, program, reporter);
  return program;
}

analysis::Listing list_parameters(const Program& program) {
  analysis::Listing listing;
  for (const CheckedSource& source : program.sources) {
    for (const auto& [file, plan] : llvm::zip(source.unit.files, source.tuning)) listing.add(file, plan);
  }
  return listing;
}

void save_summary(const CheckedSource& source, const Path& object) {
  write_file(summary_path(object), analysis::serialise(source.summary, hash_file(object)));
}

}  // namespace sluice::driver
