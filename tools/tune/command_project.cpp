#include <llvm/Support/YAMLParser.h>

#include "tools/tune/flag_list.hpp"
#include "tools/tune/project.hpp"

namespace sluice::tune {
namespace {

using tools::Setting;

constexpr std::string_view flags_mark = "{flags}";
constexpr std::string_view board_mark = "{board}";

std::vector<Setting> list_in(const Setting& settings, std::string_view key) {
  const Setting* const found = settings.find(key);
  return found != nullptr ? found->list() : std::vector<Setting>();
}

std::vector<Words> commands_in(const Setting& settings, std::string_view key) {
  std::vector<Words> commands;
  for (const Setting& each : list_in(settings, key)) commands.push_back(each.command());
  return commands;
}

bool mentions(const Words& command, std::string_view mark) {
  return llvm::any_of(command, [&](llvm::StringRef word) { return word.contains(mark); });
}

std::string replaced(std::string word, std::string_view mark, const std::string& text) {
  for (std::size_t at = 0; (at = word.find(mark, at)) != std::string::npos; at += text.size())
    word.replace(at, mark.size(), text);
  return word;
}

Project::Board board_named(const std::string& name, const Setting& settings) {
  Project::Board board{name, commands_in(settings, "deploy"), settings.require("run").command()};
  const auto fill_in = [&](Words& command) {
    if (name.empty() && mentions(command, board_mark)) settings.refuse("has {board}, but no 'boards'");
    for (std::string& word : command) word = replaced(word, board_mark, name);
  };
  llvm::for_each(board.deploy, fill_in);
  fill_in(board.run);
  return board;
}

std::vector<Project::Board> boards_in(const Setting& settings) {
  std::vector<Project::Board> boards;
  for (const Setting& each : list_in(settings, "boards")) {
    if (std::ranges::count(boards, each.text(), &Project::Board::name) > 0)
      each.refuse("has '" + each.text() + "' twice, but two timed runs must not share a machine");
    boards.push_back(board_named(each.text(), settings));
  }
  if (boards.empty()) return {board_named("", settings)};
  if (boards.size() > 1 && boards[0].run == boards[1].run)
    settings.require("run").refuse("has no {board}, so the timed runs would share a machine");
  if (boards.size() > 1 && boards[0].deploy == boards[1].deploy)
    settings.refuse("needs a 'deploy' with {board}, which gives each board its own copy of the binary");
  return boards;
}

class CommandProject final : public Project {
 public:
  CommandProject(const Setting& settings, const Path& home)
      : Project(settings.find("compiler") != nullptr ? settings.require("compiler").text() : "cc"),
        build_(commands_in(settings, settings.require("build").key)),
        product_(settings.require("binary").text()),
        builders_{home} {
    for (const Words& command : build_) llvm::append_range(given_flags, command);
    if (!mentions(given_flags, flags_mark))
      settings.require("build").refuse("has no {flags}, so nothing would reach the compiler");
    folder = home;
    binary = folder / product_;
    boards = boards_in(settings);
    if (const Setting* const file = settings.find("input")) tools::require_file(input = folder / file->text());
    for (const Setting& each : list_in(settings, "exported_headers"))
      tools::require_file(exported_headers.emplace_back(folder / each.text()));
    for (const Setting& each : list_in(settings, "workers")) add_builder(each);
    for (const Setting& each : list_in(settings, "flags")) own_choices.push_back(read_choice(each));
    if (const Setting* const only = settings.find("only_these_flags")) {
      const std::optional<bool> is_on = llvm::yaml::parseBool(only->text());
      if (!is_on) only->refuse("takes true or false");
      has_only_own_choices = *is_on;
    }
  }

  Recipe recipe(const Words& flags, std::size_t builder, const Path& /*scratch*/) const override {
    Recipe recipe{{}, builders_[builder] / product_, builders_[builder]};
    for (const Words& written : build_) {
      Words& command = recipe.commands.emplace_back();
      for (const std::string& word : written)
        command = command + (word == flags_mark ? flags : Words{replaced(word, flags_mark, join_quoted(flags))});
    }
    return recipe;
  }

 private:
  void add_builder(const Setting& setting) {
    const Path copy = folder / setting.text();
    if (!is_directory(copy)) setting.refuse("names '" + setting.text() + "', which is no folder");
    const auto builds_the_same = [&](const Path& other) {
      return weakly_canonical(other / product_) == weakly_canonical(copy / product_);
    };
    if (llvm::any_of(builders_, builds_the_same))
      setting.refuse("names '" + setting.text() + "', where 'binary' is the same file as in another folder");
    builders_.push_back(copy);
    builds_at_once = builders_.size();
    builds_in_copies = true;
    profile_naming = naming_by_source();
  }

  std::vector<Words> build_;
  Path product_;
  std::vector<Path> builders_;  // folders
};

}  // namespace

std::unique_ptr<Project> project_of_commands(const Path& config, const Words& arguments) {
  const Setting settings = tools::read_settings(config);
  settings.allow_only({"build", "binary", "run", "compiler", "deploy", "input", "exported_headers", "flags",
                       "only_these_flags", "search", "workers", "boards", "ignored_files"});
  auto project = std::make_unique<CommandProject>(settings, std::filesystem::absolute(config).parent_path());
  for (Project::Board& board : project->boards) board.run = board.run + arguments;
  return project;
}

}  // namespace sluice::tune
