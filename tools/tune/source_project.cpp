#include <llvm/Support/Threading.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/command_line/command_line.hpp"
#include "tools/pipeline/compile.hpp"
#include "tools/pipeline/compiler_flags.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/support/command.hpp"
#include "tools/support/large_stack.hpp"
#include "tools/tune/parameters.hpp"
#include "tools/tune/project.hpp"

namespace sluice::tune {
namespace {

class SourceProject final : public Project {
 public:
  SourceProject(const tools::CommandLine& line, const Path& workspace, tools::Reporter& reporter)
      : Project(line.compiler), link_inputs_(line.link_inputs) {
    builds_at_once = llvm::hardware_concurrency().compute_thread_count();
    binary = workspace / Path(line.sources.empty() ? line.objects[0] : line.sources[0]).stem();
    compiler.check_flags(tools::default_flags() + line.compile_flags);
    const tools::LargeStack stack;
    const tools::Program program = tools::examine(line, reporter);
    for (const tools::CheckedSource& source : program.sources) {
      const Path lowered = workspace / fmt::format("source {}", units_.size());
      units_.emplace_back(source.path, tools::compile_command(line, program, source, compiler, lowered, reporter));
      given_flags = given_flags + source.flags;
    }
    link_flags_ = tools::link_flags(line, program);
    if (!tools::needs_runtime(line, program)) return;
    parameters = choices_of_parameters(tools::list_parameters(program).to_json(), static_cast<int>(builds_at_once));
    tools::RuntimeBuild runtime(compiler, link_flags_);
    if (tools::run_all(runtime.commands()))
      fail("the C++ compiler '{}' cannot build Sluice's runtime", compiler.name());
    runtime.commit();
    link_inputs_ = runtime.objects() + link_inputs_;
  }

  Recipe recipe(const Words& flags, const Path& scratch) const override {
    Recipe recipe{{}, scratch / "program"};
    Words inputs = link_inputs_;
    for (const auto& [source, command] : units_) {
      const Path object = scratch / fmt::format("{}.o", recipe.commands.size());
      recipe.commands.push_back(command + flags + compiler.profile_flags(flags, source) + Words{"-o", object});
      std::ranges::replace(inputs, source.string(), object.string());
    }
    recipe.commands.push_back(compiler.command() + link_flags_ + flags + inputs + Words{"-o", recipe.product});
    return recipe;
  }

 private:
  std::vector<std::pair<Path, Words>> units_;
  Words link_flags_;
  Words link_inputs_;
};

}  // namespace

std::unique_ptr<Project> project_of_sources(const Options& options, const Path& workspace, tools::Reporter& reporter) {
  for (const char* flag : {"-c", "-o", "-shared"}) {
    if (llvm::is_contained(options.build_words, flag))
      fail("'sluice tune' takes no '{}': it builds a program to run; tune a library with '--config'", flag);
  }
  if (llvm::any_of(options.build_words, [](const std::string& word) { return word.ends_with(".c"); }))
    fail("a C program is tuned through '--config', which says how to build it");
  auto project = std::make_unique<SourceProject>(tools::parse_command_line(Words{"build"} + options.build_words),
                                                 workspace, reporter);
  project->run = Words{project->binary} + options.arguments;
  struct stat input = {};
  if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
    project->input = fmt::format("/proc/{}/fd/0", getpid());
  return project;
}

}  // namespace sluice::tune
