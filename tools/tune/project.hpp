// How the program is built and run.
#pragma once

#include <memory>

#include "tools/pipeline/toolchain.hpp"
#include "tools/support/reporter.hpp"
#include "tools/tune/candidate.hpp"

namespace sluice::tune {

class Project {
 public:
  struct Recipe {
    std::vector<Words> commands;
    Path product;
    Path folder;  // to run them in
  };

  /// A machine that measures one binary at a time.
  struct Board {
    std::string name;
    std::vector<Words> deploy;  // before a binary's runs
    Words run;
  };

  explicit Project(std::string compiler_name) : compiler(std::move(compiler_name)) {}
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;
  virtual ~Project() = default;

  /// For one of the builds that run at once, which are numbered from 0. `scratch` is an empty folder.
  virtual Recipe recipe(const Words& flags, std::size_t builder, const Path& scratch) const = 0;

  tools::Compiler compiler;  // whose flags are searched
  Words given_flags;
  Choices own_choices;  // the user's list of flags
  bool has_only_own_choices = false;
  /// GCC names a profile's files after the objects, unless these flags say otherwise.
  Words profile_naming;
  Choices parameters;  // Sluice's
  std::vector<Path> exported_headers;
  std::size_t builds_at_once = 1;
  bool builds_in_copies = false;  // of the project, one for each

  Path folder = std::filesystem::current_path();  // in which the boards' commands run
  Path binary;                                    // where `run` expects it
  std::vector<Board> boards;
  Path input = "/dev/null";
};

/// It names each of a profile's files after its source alone, wherever and however that is built.
inline Words naming_by_source() { return {"-dumpdir", "/"}; }

/// From files and flags, as for `sluice build`. They are checked and lowered once, into `workspace`.
std::unique_ptr<Project> project_of_sources(const Options& options, const Path& workspace, tools::Reporter& reporter);

std::unique_ptr<Project> project_of_commands(const Path& config, const Words& arguments);

}  // namespace sluice::tune
