#include "tools/lint/tidy.hpp"

#include <map>

#include "frontend/syntax/view.hpp"
#include "tools/lint/findings.hpp"
#include "tools/pipeline/extract.hpp"
#include "tools/pipeline/front_end_flags.hpp"
#include "tools/support/cursor.hpp"
#include "tools/support/overlays.hpp"

namespace sluice::lint {
namespace {

using tools::Path;
using tools::Words;
using tools::operator+;

struct TidyCall {
  Words command;
  bool applies_fixes = false;
  bool trusts_misread_code = false;
  bool only_informs = false;  // about clang-tidy or its configuration
  Path export_file;
};

TidyCall read_call(const Words& words) {
  TidyCall call;
  for (tools::Cursor cursor(words); !cursor.at_end();) {
    // Its flags take one dash or two.
    const std::string word = cursor.take();
    const auto [name, value] =
        llvm::StringRef(word.starts_with('-') ? llvm::StringRef(word) : "").ltrim('-').split('=');
    const bool is_on = value != "false" && value != "0";
    if (name == "export-fixes") {
      call.export_file = value.empty() && !cursor.at_end() ? cursor.take() : value.str();
    } else if (name == "fix" || name == "fix-errors") {
      call.applies_fixes |= is_on;
      call.trusts_misread_code |= is_on && name == "fix-errors";
    } else if (name == "fix-notes") {
      tools::fail("'{}' does not work on Sluice sources; use '--fix'", word);
    } else {
      call.command.push_back(word);
      call.only_informs |= name.ends_with("-config") || llvm::is_contained({"list-checks", "help", "version"}, name);
    }
  }
  return call;
}

std::vector<Finding> find_in(const tools::BuildOptions& options, const tools::CheckedSource& source,
                             const Words& command) {
  const tools::SignalGuard signals;
  const tools::TemporaryFolder workspace;
  Views views;
  tools::Overlays overlays;
  for (const frontend::UnitFile& file : source.unit.files) {
    if (!file.is_sluice) continue;
    const std::string& text = views.emplace(file.real_path, make_view(file.syntax)).first->second.text;
    // Clang looks a file up by the path that has led to it, which may hold symbolic links.
    overlays[file.real_path] = overlays[std::filesystem::absolute(file.source().path()).lexically_normal()] = text;
  }
  const Path list = workspace.path() / "overlays.yaml";
  const Path found = workspace.path() / "findings.yaml";
  tools::write_overlays(overlays, list);

  Words flags = flags_for_view(options, source.path) +
                Words{"-Wno-unknown-warning-option", "-Wno-error", "-Wno-trigraphs", "-Wno-pragma-once-outside-header"};
  for (const std::string& header : source.unit.implied_headers) flags = flags + Words{"-include", header};
  const tools::Output output = tools::capture(
      command + Words{"--vfsoverlay=" + list.string(), "--export-fixes=" + found.string(), source.path, "--"} + flags,
      {"PWD=" +
       std::filesystem::current_path().string()});  // the shell's may hold a symbolic link, unlike the overlays
  const std::optional<std::string> yaml = tools::try_read(found);
  // It only warns of a configuration that it cannot read, and goes on with another.
  if ((!yaml && !output.succeeded) || output.text.find("Error parsing ") != std::string::npos)
    tools::fail("'{}' has failed on '{}':\n{}", command[0], source.path.string(),
                llvm::StringRef(output.text).trim().str());
  return yaml ? read_findings(*yaml, source.unit, views) : std::vector<Finding>();
}

/// The first error that the sources would have with these fixes.
std::optional<std::string> error_after(const tools::BuildOptions& options, const std::vector<Finding>& findings) {
  tools::Editing editing;
  for (const FixedFile& file : fixed_files(findings)) editing.unsaved.push_back(file.after);
  if (editing.unsaved.empty()) return std::nullopt;
  frontend::Diagnostics diagnostics;
  extract(options, diagnostics, editing);
  return tools::first_error(diagnostics);
}

/// clang-tidy does not see into a stage that takes `auto`, so a fix such as a new name may leave a use behind. The
/// fixes of a check that would break the program are not made.
void apply_fixes(const tools::BuildOptions& options, std::vector<Finding> findings, tools::Reporter& reporter) {
  if (error_after(options, findings)) {
    std::map<std::string, std::vector<Finding>> by_check;
    for (Finding& each : std::exchange(findings, {})) by_check[each.diagnostic.flag].push_back(std::move(each));
    for (const auto& [check, own] : by_check) {
      const auto has_fix = [](const Finding& each) { return !each.fix.empty(); };
      if (llvm::none_of(own, has_fix)) continue;
      const std::size_t accepted = findings.size();
      llvm::append_range(findings, own);
      if (const std::optional<std::string> error = error_after(options, findings)) {
        reporter.warn(
            fmt::format("the fixes of '{}' were not made, since they would break the program: {}", check, *error));
        findings.resize(accepted);
      }
    }
  }
  for (const auto& [before, after] : fixed_files(findings)) {
    // A parallel build may have fixed a header since it was read.
    if (tools::try_read(after->path()) == before->text()) tools::rewrite_source(after->path(), after->text());
  }
}

}  // namespace

frontend::Diagnostics tidy(const tools::BuildOptions& options, const Words& command, tools::Reporter& reporter) {
  const TidyCall call = read_call(command);
  if (call.only_informs) tools::replace_process(command[0], call.command + Words{options.sources[0], "--"});
  std::vector<Finding> findings;
  for (const Path& source : options.sources) {
    tools::BuildOptions one = options;
    one.sources = {source};
    frontend::Diagnostics diagnostics;
    const tools::Program program = extract(one, diagnostics);
    if (diagnostics.has_errors()) reporter.report(std::move(diagnostics));
    llvm::append_range(findings, find_in(one, program.sources[0], call.command));
  }
  if (!call.export_file.empty()) tools::write_file(call.export_file, export_findings(findings, options.sources[0]));
  if (call.applies_fixes &&
      (call.trusts_misread_code || llvm::none_of(findings, std::mem_fn(&Finding::is_misreading)))) {
    apply_fixes(options, findings, reporter);
  } else if (call.applies_fixes) {
    reporter.warn("no fix was made, since clang-tidy cannot read all of the code; '-- --fix-errors' makes them anyway");
  }
  frontend::Diagnostics diagnostics;
  for (Finding& finding : findings) diagnostics.add(std::move(finding.diagnostic));
  diagnostics.tidy();
  return diagnostics;
}

}  // namespace sluice::lint
