#include <llvm/Support/Process.h>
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

int cores() { return static_cast<int>(llvm::hardware_concurrency().compute_thread_count()); }

/// Sluice has nothing to do with such a program, so it is built as its user would: by one call of the C compiler.
class CProject final : public Project {
 public:
  explicit CProject(const tools::CommandLine& line)
      : Project(line.compiler != "c++" ? line.compiler : llvm::sys::Process::GetEnv("CC").value_or("cc")),
        inputs_(line.link_inputs) {
    given_flags = line.compile_flags;
    profile_naming = naming_by_source();
  }

  Recipe recipe(const Words& flags, std::size_t /*builder*/, const Path& scratch) const override {
    const Path product = scratch / "program";
    return {{compiler.command() + given_flags + flags + inputs_ + Words{"-o", product}}, product, folder};
  }

 private:
  Words inputs_;
};

class SourceProject final : public Project {
 public:
  SourceProject(const tools::CommandLine& line, const Path& workspace, tools::Reporter& reporter)
      : Project(line.compiler), link_inputs_(line.link_inputs) {
    compiler.check_flags(tools::flags_for(line, ""));
    const tools::LargeStack stack;
    const tools::Program program = tools::examine(line, reporter);
    for (const tools::CheckedSource& source : program.sources) {
      const Path lowered = workspace / fmt::format("source {}", units_.size());
      units_.emplace_back(source.path, tools::compile_command(line, program, source, compiler, lowered, reporter));
      given_flags = given_flags + source.flags;
    }
    link_flags_ = tools::link_flags(line, program);
    if (!tools::needs_runtime(line, program)) return;
    parameters = choices_of_parameters(tools::list_parameters(program).to_json(), cores());
    tools::RuntimeBuild runtime(compiler, link_flags_);
    if (tools::run_all(runtime.commands()))
      fail("the C++ compiler '{}' cannot build Sluice's runtime", compiler.name());
    runtime.commit();
    link_inputs_ = runtime.objects() + link_inputs_;
  }

  Recipe recipe(const Words& flags, std::size_t /*builder*/, const Path& scratch) const override {
    Recipe recipe{{}, scratch / "program", folder};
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
  const tools::CommandLine line = tools::parse_command_line(Words{"build"} + options.build_words, /*takes_c=*/true);
  std::unique_ptr<Project> project;
  if (!line.sources.empty() && llvm::all_of(line.sources, tools::is_c_source)) {
    project = std::make_unique<CProject>(line);
  } else {
    project = std::make_unique<SourceProject>(line, workspace, reporter);
  }
  project->binary = workspace / "programs" / Path(line.sources.empty() ? line.objects[0] : line.sources[0]).stem();
  tools::make_folder(project->binary.parent_path());
  project->builds_at_once = cores();
  project->boards = {{"", {}, Words{project->binary} + options.arguments}};
  struct stat input = {};
  if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
    project->input = fmt::format("/proc/{}/fd/0", getpid());
  return project;
}

}  // namespace sluice::tune
