#include "tools/support/settings_file.hpp"
#include "tools/tune/project.hpp"

namespace sluice::tune {
namespace {

using tools::Setting;

constexpr std::string_view placeholder = "{flags}";

std::vector<Words> commands_in(const Setting* setting) {
  std::vector<Words> commands;
  for (const Setting& each : setting != nullptr ? setting->list() : std::vector<Setting>())
    commands.push_back(each.command());
  return commands;
}

class CommandProject final : public Project {
 public:
  CommandProject(const Setting& settings, const Path& home)
      : Project(settings.find("compiler") != nullptr ? settings.require("compiler").text() : "cc"),
        build_(commands_in(&settings.require("build"))) {
    for (const Words& command : build_) llvm::append_range(given_flags, command);
    if (llvm::none_of(given_flags, [](llvm::StringRef word) { return word.contains(placeholder); }))
      settings.require("build").refuse("has no {flags}, so nothing would reach the compiler");
    folder = home;
    binary = folder / settings.require("binary").text();
    deploy = commands_in(settings.find("deploy"));
    run = settings.require("run").command();
    if (const Setting* const file = settings.find("input")) tools::require_file(input = folder / file->text());
    if (const Setting* const headers = settings.find("exported_headers")) {
      for (const Setting& each : headers->list())
        tools::require_file(exported_headers.emplace_back(folder / each.text()));
    }
  }

  Recipe recipe(const Words& flags, const Path& /*scratch*/) const override {
    Recipe recipe{{}, binary};
    for (const Words& written : build_) {
      Words& command = recipe.commands.emplace_back();
      for (const std::string& word : written) command = command + expanded(word, flags);
    }
    return recipe;
  }

 private:
  static Words expanded(std::string word, const Words& flags) {
    if (word == placeholder) return flags;
    const std::string joined = join_quoted(flags);
    for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += joined.size())
      word.replace(at, placeholder.size(), joined);
    return {word};
  }

  std::vector<Words> build_;
};

}  // namespace

std::unique_ptr<Project> project_of_commands(const Path& config, const Words& arguments) {
  const Setting settings = tools::read_settings(config);
  settings.allow_only({"build", "binary", "run", "compiler", "deploy", "input", "exported_headers"});
  auto project = std::make_unique<CommandProject>(settings, std::filesystem::absolute(config).parent_path());
  project->run = project->run + arguments;
  return project;
}

}  // namespace sluice::tune
