// The `sluice` command.
#include <algorithm>

#include "frontend/flags.hpp"
#include "frontend/frontend.hpp"
#include "frontend/parse.hpp"
#include "tools/build_steps/steps.hpp"
#include "tools/driver/command.hpp"
#include "tools/driver/debugger.hpp"
#include "tools/driver/failure.hpp"
#include "tools/driver/graphviz.hpp"
#include "tools/driver/large_stack.hpp"
#include "tools/driver/run_cache.hpp"
#include "tools/driver/steps.hpp"
#include "tools/lsp/server.hpp"

namespace sluice::driver {
namespace {

/// A flag that Clang does not know may be GCC's, so the C++ compiler has the last word.
void check_unknown_flags(const CommandLine& line) {
  const auto is_doubtful = [](const frontend::Flag& flag) {
    return flag.kind == frontend::Flag::Kind::unknown || flag.name == "-std=" || flag.name.starts_with("-O") ||
           flag.name.starts_with("-m");
  };
  if (std::ranges::any_of(frontend::read_flags(line.compile_flags), is_doubtful))
    Compiler(line.compiler).check_flags(line.compile_flags);
}

void show_ast(const CommandLine& line, Reporter& reporter) {
  frontend::Diagnostics diagnostics;
  const frontend::SyntaxTree tree = frontend::parse(read_source(line.sources[0]), nullptr, diagnostics);
  diagnostics.tidy();
  reporter.report(std::move(diagnostics));
  llvm::outs() << describe(tree);
}

Program check(const CommandLine& line, Reporter& reporter) {
  check_unknown_flags(line);
  return examine(line, reporter);
}

void emit(const CommandLine& line, Reporter& reporter) {
  const Program program = check(line, reporter);
  const CheckedSource& source = program.sources[0];
  if (line.output && *line.output != "-") {
    const Path headers = line.output->string() + ".headers";
    const bool is_spellable = headers.filename().string().find('"') == std::string::npos;
    const Path prefix = (is_spellable ? headers.filename() : std::filesystem::absolute(headers)) / "";
    write_file(*line.output, lower(line, program, source, headers, prefix, reporter).text);
    write_dependencies(line, source, *line.output);
  } else {
    const Path headers = cache_folder("headers") / hash_text(source.unit.files[0].real_path);
    llvm::outs() << lower(line, program, source, headers, headers / "", reporter).text;
    write_dependencies(line, source, source.path.filename().replace_extension(".o"));
    mark_used(headers);
    prune_cache(headers.parent_path());
  }
}

void draw(const CommandLine& line, Reporter& reporter) {
  const std::string dot = check(line, reporter).dump;
  if (dot.empty()) throw Failure(Status::program_error, "there is no graph to draw, since the analyses stopped");
  if (!line.output || *line.output == "-") {
    llvm::outs() << dot;
  } else if (line.output->extension() == ".dot") {
    write_file(*line.output, dot);
  } else {
    render_graph(dot, *line.output);
  }
}

void show_parameters(const CommandLine& line, Reporter& reporter) {
  const analysis::Listing listing = list_parameters(check(line, reporter));
  llvm::outs() << (line.lists_json ? listing.to_json() : listing.to_table());
}

Program prepare(const CommandLine& line, const Compiler& compiler, Reporter& reporter) {
  compiler.check_flags(default_flags() + line.compile_flags);
  return examine(line, reporter);
}

void build(const CommandLine& line, Reporter& reporter) {
  const Compiler compiler(line.compiler);
  const Program program = prepare(line, compiler, reporter);
  if (line.compiles_only) return compile_objects(line, program, compiler, reporter);
  compile_and_link(line, program, compiler, line.output.value_or("a.out"), reporter);
}

Path build_for_run(const CommandLine& line, Reporter& reporter) {
  const Compiler compiler(line.compiler);
  const RunCache cache(line, compiler);
  if (const std::optional<Path> executable = cache.find()) {
    reporter.replay(RunCache::transcript_of(*executable));
    return *executable;
  }
  const Program program = prepare(line, compiler, reporter);
  const Inputs inputs = compile_and_link(line, program, compiler, cache.scratch_path(), reporter);
  return cache.store(inputs, reporter.transcript());
}

/// The tuners and the profiler are programs of their own, so the compiler carries neither their code nor their
/// libraries.
[[noreturn]] void become_tool(const Words& words) {
  const Path tool = program_path().replace_filename("sluice-" + words[0]);
  if (!exists(tool))
    fail("this Sluice was built without '{}', which needs {}", words[0],
         words[0] == "attach" ? "x86-64, libdw and a build of its own" : "a build of its own");
  replace_process(tool, words);
}

int execute(const Words& words, Reporter& reporter) {
  if (!words.empty() && llvm::is_contained({"tune", "attach", "profile"}, words[0])) become_tool(words);
  if (!words.empty() && words[0] == "debug") return start_debugger({std::next(words.begin()), words.end()});
  const CommandLine line = parse_command_line(words);
  if (line.reports_sarif) reporter.use_sarif();
  std::optional<LargeStack> stack(std::in_place);
  switch (line.command) {
    case Command::help: llvm::outs() << help_text; break;
    case Command::version: llvm::outs() << "sluice " SLUICE_VERSION "\n"; break;
    case Command::ast: show_ast(line, reporter); break;
    case Command::check: check(line, reporter); break;
    case Command::graph: draw(line, reporter); break;
    case Command::params: show_parameters(line, reporter); break;
    case Command::emit: emit(line, reporter); break;
    case Command::build: build(line, reporter); break;
    case Command::lsp: lsp::serve(line); break;
    case Command::step: build_steps::run(line.program_arguments, reporter); break;
    case Command::profile: become_tool(words);
    case Command::run: {
      const Path executable = build_for_run(line, reporter);
      reporter.finish();
      stack.reset();
      const Path& first = line.sources.empty() ? line.objects[0] : line.sources[0];
      replace_process(executable, Words{first.stem()} + line.program_arguments);
    }
  }
  return static_cast<int>(Status::success);
}

}  // namespace
}  // namespace sluice::driver

int main(int argc, char** argv) {
  return sluice::driver::run_command({argv + 1, argv + argc}, sluice::driver::execute);
}
