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
  };

  explicit Project(std::string compiler_name) : compiler(std::move(compiler_name)) {}
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;
  virtual ~Project() = default;

  /// `scratch` is an empty folder.
  virtual Recipe recipe(const Words& flags, const Path& scratch) const = 0;

  tools::Compiler compiler;  // whose flags are searched
  Words given_flags;
  Choices parameters;  // Sluice's
  std::vector<Path> exported_headers;
  std::size_t builds_at_once = 1;

  Path folder = std::filesystem::current_path();  // in which all commands run
  Path binary;                                    // where `run` expects it
  std::vector<Words> deploy;                      // before a binary's runs
  Words run;
  Path input = "/dev/null";
};

/// From files and flags, as for `sluice build`. They are checked and lowered once, into `workspace`.
std::unique_ptr<Project> project_of_sources(const Options& options, const Path& workspace, tools::Reporter& reporter);

std::unique_ptr<Project> project_of_commands(const Path& config, const Words& arguments);

}  // namespace sluice::tune
