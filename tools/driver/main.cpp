// The `sluice` command.
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>

#include <algorithm>

#include "frontend/frontend.hpp"
#include "frontend/parse.hpp"
#include "tools/driver/failure.hpp"
#include "tools/driver/run_cache.hpp"
#include "tools/driver/steps.hpp"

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

void show_ast(const CommandLine& line) {
  frontend::Diagnostics diagnostics;
  const frontend::SyntaxTree tree = frontend::parse(read_source(line.sources[0]), nullptr, diagnostics);
  diagnostics.tidy();
  report(diagnostics);
  llvm::outs() << describe(tree);
}

void check(const CommandLine& line) {
  check_unknown_flags(line);
  analyse(line, extract(line), /*makes_executable=*/false);
}

void emit(const CommandLine& line) {
  check_unknown_flags(line);
  const Program program = extract(line);
  const CheckedSource& source = program[0];
  if (line.output && *line.output != "-") {
    const Path headers = line.output->string() + ".headers";
    const bool is_spellable = headers.filename().string().find('"') == std::string::npos;
    const Path prefix = (is_spellable ? headers.filename() : std::filesystem::absolute(headers)) / "";
    write_file(*line.output, lower(line, source, headers, prefix).text);
    write_dependencies(line, source, *line.output);
  } else {
    const Path headers = cache_folder("headers") / hash_text(source.unit.files[0].real_path);
    llvm::outs() << lower(line, source, headers, headers / "").text;
    write_dependencies(line, source, source.path.filename().replace_extension(".o"));
    mark_used(headers);
    prune_cache(headers.parent_path());
  }
}

Program prepare(const CommandLine& line, const Compiler& compiler) {
  compiler.check_flags(Words{"-std=c++20"} + line.compile_flags);
  Program program = extract(line);
  if (!line.compiles_only) analyse(line, program, /*makes_executable=*/true);
  return program;
}

void build(const CommandLine& line) {
  const Compiler compiler(line.compiler);
  const Program program = prepare(line, compiler);
  if (line.compiles_only) return compile_objects(line, program, compiler);
  compile_and_link(line, program, compiler, line.output.value_or("a.out"));
}

Path build_for_run(const CommandLine& line) {
  const Compiler compiler(line.compiler);
  const RunCache cache(line, compiler);
  if (std::optional<Path> executable = cache.find()) return *executable;
  const Program program = prepare(line, compiler);
  return cache.store(compile_and_link(line, program, compiler, cache.scratch_path()));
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

void execute(const CommandLine& line) {
  std::optional<LargeStack> stack(std::in_place);
  switch (line.command) {
    case Command::help: llvm::outs() << help_text; break;
    case Command::version: llvm::outs() << "sluice " SLUICE_VERSION "\n"; break;
    case Command::ast: show_ast(line); break;
    case Command::check: check(line); break;
    case Command::emit: emit(line); break;
    case Command::build: build(line); break;
    case Command::run: {
      const Path executable = build_for_run(line);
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

int report_failure(Status status, const std::string& text) {
  frontend::Diagnostics diagnostics;
  if (!text.empty()) diagnostics.error({}, "{}", text);
  show(diagnostics);
  return static_cast<int>(status);
}

int run_driver(const Words& words) {
  try {
    execute(parse_command_line(words));
    return static_cast<int>(Status::success);
  } catch (const Failure& failure) {
    return report_failure(failure.status, failure.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return report_failure(Status::usage_error,
                          fmt::format("cannot use '{}': {}", error.path1().string(), error.code().message()));
  } catch (const Interrupted& interruption) {
    constexpr int shell_signal_base = 128;
    return shell_signal_base + interruption.signal;
  }
}

}  // namespace
}  // namespace sluice::driver

int main(int argc, char** argv) { return sluice::driver::run_driver({argv + 1, argv + argc}); }
