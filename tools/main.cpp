// The `sluice` command.
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <algorithm>

#include "analysis/tuning/listing.hpp"
#include "frontend/frontend.hpp"
#include "frontend/parse.hpp"
#include "tools/build_steps/steps.hpp"
#include "tools/driver/failure.hpp"
#include "tools/driver/graphviz.hpp"
#include "tools/driver/run_cache.hpp"
#include "tools/driver/steps.hpp"
#include "tools/lsp/server.hpp"

namespace sluice::driver {
namespace {

/// A flag that Clang does not know may be GCC's, so the C++ compiler has the last word.
void check_unknown_flags(const CommandLine& line) {
  const auto is_doubtful = [](const std::string& flag) {
    return flag.starts_with("-std=") || flag.starts_with("-O") ||
           (flag.starts_with('-') && !frontend::clang_knows_flag(flag));
  };
  if (std::ranges::any_of(line.compile_flags, is_doubtful)) Compiler(line.compiler).check_flags(line.compile_flags);
}

void show_ast(const CommandLine& line, Reporter& reporter) {
  frontend::Diagnostics diagnostics;
  const frontend::SyntaxTree tree = frontend::parse(read_source(line.sources[0]), nullptr, diagnostics);
  diagnostics.tidy();
  reporter.report(std::move(diagnostics));
  llvm::outs() << describe(tree);
}

Program examine(const CommandLine& line, Reporter& reporter) {
  Program program = extract(line, reporter);
  analyse(line, program, reporter);
  return program;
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

void list_parameters(const CommandLine& line, Reporter& reporter) {
  const Program program = check(line, reporter);
  analysis::Listing listing;
  for (const CheckedSource& source : program.sources) {
    for (const auto& [file, plan] : llvm::zip(source.unit.files, source.tuning)) listing.add(file, plan);
  }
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
  if (std::optional<Path> executable = cache.find()) return *executable;
  const Program program = prepare(line, compiler, reporter);
  return cache.store(compile_and_link(line, program, compiler, cache.scratch_path(), reporter));
}

/// Lets the stack grow while the object lives, since Clang recurses as deeply as expressions nest.
class LargeStack {
 public:
  LargeStack() {
    constexpr rlim_t wanted = rlim_t{120} << 20U;
    getrlimit(RLIMIT_STACK, &original_);
    const rlimit raised{std::max(original_.rlim_cur, std::min(wanted, original_.rlim_max)), original_.rlim_max};
    setrlimit(RLIMIT_STACK, &raised);
  }
  LargeStack(const LargeStack&) = delete;
  LargeStack& operator=(const LargeStack&) = delete;
  ~LargeStack() { setrlimit(RLIMIT_STACK, &original_); }

 private:
  rlimit original_{};
};

void execute(const CommandLine& line, Reporter& reporter) {
  if (line.reports_sarif) reporter.use_sarif();
  std::optional<LargeStack> stack(std::in_place);
  switch (line.command) {
    case Command::help: llvm::outs() << help_text; break;
    case Command::version: llvm::outs() << "sluice " SLUICE_VERSION "\n"; break;
    case Command::ast: show_ast(line, reporter); break;
    case Command::check: check(line, reporter); break;
    case Command::graph: draw(line, reporter); break;
    case Command::params: list_parameters(line, reporter); break;
    case Command::emit: emit(line, reporter); break;
    case Command::build: build(line, reporter); break;
    case Command::lsp: lsp::serve(line); break;
    case Command::step: build_steps::run(line.program_arguments, reporter); break;
    case Command::run: {
      const Path executable = build_for_run(line, reporter);
      reporter.finish();
      stack.reset();
      const Path& first = line.sources.empty() ? line.objects[0] : line.sources[0];
      replace_process(executable, Words{first.stem()} + line.program_arguments);
    }
  }
  llvm::outs().flush();
  if (const std::error_code error = llvm::outs().error()) {
    llvm::outs().clear_error();
    fail("cannot write to standard output: {}", error.message());
  }
}

int report_failure(Reporter& reporter, Status status, const std::string& text) {
  frontend::Diagnostics diagnostics;
  if (!text.empty()) diagnostics.error({}, "{}", text);
  reporter.show(std::move(diagnostics));
  return static_cast<int>(status);
}

int run_command(const Words& words, Reporter& reporter) {
  try {
    execute(parse_command_line(words), reporter);
    return static_cast<int>(Status::success);
  } catch (const Failure& failure) {
    return report_failure(reporter, failure.status, failure.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return report_failure(reporter, Status::usage_error,
                          fmt::format("cannot use '{}': {}", error.path1().string(), error.code().message()));
  } catch (const Interrupted& interruption) {
    constexpr int shell_signal_base = 128;
    return shell_signal_base + interruption.signal;
  }
}

int run_driver(const Words& words) {
  Reporter reporter;
  const int status = run_command(words, reporter);
  reporter.finish();
  return status;
}

}  // namespace
}  // namespace sluice::driver

int main(int argc, char** argv) { return sluice::driver::run_driver({argv + 1, argv + argc}); }
