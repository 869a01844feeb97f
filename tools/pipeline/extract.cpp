#include <llvm/ADT/StringExtras.h>

#include "analysis/extract/extract.hpp"
#include "frontend/basic/invariant.hpp"
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/coverage.hpp"
#include "tools/pipeline/extract.hpp"
#include "tools/pipeline/front_end_flags.hpp"
#include "tools/pipeline/header_cache.hpp"
#include "tools/pipeline/models.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::tools {
namespace {

Path summary_path(const Path& object) { return object.string() + ".sluice"; }

/// An object has one summary, tied to its hash. An installed library has a line for each of its files.
void read_summaries(const BuildOptions& options, Program& program, frontend::Diagnostics& diagnostics) {
  std::size_t known = options.sources.size();
  for (const Path& object : options.objects) {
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
  program.is_closed = options.links && known == options.link_inputs.size();
}

/// A source that is a symbolic link keeps the link's name, since its #include lines look beside that.
std::vector<frontend::SourceRef> unsaved_for(const Path& source, const Editing& editing) {
  std::vector<frontend::SourceRef> files = editing.unsaved;
  if (llvm::any_of(files, [&](const frontend::SourceRef& each) { return each->path() == source; })) return files;
  for (frontend::SourceRef& file : files) {
    std::error_code ignored;
    if (equivalent(source, file->path(), ignored))
      file = std::make_shared<frontend::SourceFile>(source, std::string(file->text()));
  }
  return files;
}

frontend::SourceRef open_source(const Path& path, const std::vector<frontend::SourceRef>& unsaved) {
  const auto found = std::ranges::find(unsaved, path.string(), &frontend::SourceFile::path);
  return found != unsaved.end() ? *found : read_source(path);
}

decltype(frontend::Options::find_precompiled) header_cache_for(HeaderCaching caching) {
  if (caching == HeaderCaching::off) return nullptr;
  const bool may_write = caching == HeaderCaching::write;
  return [may_write](const frontend::LeadingHeaders& headers, const frontend::Options& options) {
    return find_precompiled(headers, options, may_write);
  };
}

/// A library is not being edited, so the editor need not read it again at each edit, even if `-I` finds it.
void take_as_system_headers(const analysis::library::Descriptions& libraries, Words& flags) {
  flags.emplace_back("--system-header-prefix=sluice/");
  for (const analysis::library::Description& library : libraries) {
    for (const std::string& prefix : library.include_prefixes) flags.push_back("--system-header-prefix=" + prefix);
  }
}

}  // namespace

bool may_fuse(const BuildOptions& options, const Path& source) {
  const Words flags = flags_for(options, source);
  const auto is_level = [](const std::string& flag) { return flag.starts_with("-O"); };
  // An inlined filter has two copies, of which one would seem never to have run.
  return options.may_fuse && coverage_of(flags) == codegen::Coverage::none &&
         *llvm::find_if(llvm::reverse(flags), is_level) != "-O0";
}

Program extract(const BuildOptions& options, frontend::Diagnostics& diagnostics, const Editing& editing) {
  const Stopwatch whole;
  Program program;
  const analysis::library::Descriptions libraries = read_models(options.models);
  for (const Path& path : options.sources) {
    const frontend::Activity activity("while checking '%s'", path.c_str());
    CheckedSource& source =
        program.sources.emplace_back(CheckedSource{path, flags_for(options, path), {}, {}, true, {}});
    source.may_fuse = may_fuse(options, path);
    analysis::Module code;
    const auto inspect = [&](const frontend::Checker& checked) {
      const Stopwatch watch;
      code = analysis::extract(checked, libraries, program.outlines);
      program.extracting_seconds += watch.seconds();
      if (editing.inspect) editing.inspect(checked);
    };
    Words flags = front_end_flags(options, path);
    if (!editing.preamble_folder.empty()) take_as_system_headers(libraries, flags);
    const std::vector<frontend::SourceRef> unsaved = unsaved_for(path, editing);
    source.unit =
        frontend::check_unit(open_source(path, unsaved),
                             {flags, resource_folder(), options.reports_cpp_warnings, inspect, unsaved,
                              editing.preamble_folder, header_cache_for(options.header_caching), editing.is_quick});
    source.summary = analysis::summarise(source.unit, std::move(code));
    diagnostics.append(std::exchange(source.unit.diagnostics, {}));
  }
  program.checking_seconds = whole.seconds() - program.extracting_seconds;
  diagnostics.tidy();  // a header's errors are met once for each file that includes it
  for (const CheckedSource& source : program.sources) {
    for (const std::string& header : forced_headers(source)) program.outlines.erase(header);
  }
  read_summaries(options, program, diagnostics);
  options.analysis.levels.enforce(diagnostics);
  return program;
}

Program extract(const BuildOptions& options, Reporter& reporter) {
  frontend::Diagnostics diagnostics;
  Program program = extract(options, diagnostics);
  reporter.report(std::move(diagnostics));
  return program;
}

void save_summary(const CheckedSource& source, const Path& object) {
  write_file(summary_path(object), analysis::serialise(source.summary, hash_file(object)));
}

}  // namespace sluice::tools
