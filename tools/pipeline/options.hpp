// What the steps of a build are told. They know nothing of subcommands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analyse.hpp"
#include "tools/support/files.hpp"
#include "tools/support/process.hpp"

namespace sluice::tools {

struct DependencyOptions {
  bool is_wanted = false;
  bool skips_system_headers = false;
  bool adds_phony_targets = false;
  Path file;
  Words targets;  // as make is to read them
};

/// What a build may do with the cache of precompiled headers.
enum class HeaderCaching : std::uint8_t { off, read, write };

inline bool is_c_source(const Path& source) { return source.extension() == ".c"; }

struct BuildOptions {
  std::vector<Path> sources;
  std::vector<Path> objects;  // and libraries that are named as files
  std::optional<Path> output;

  Words compile_flags;  // for the front end and the C++ compiler
  Words link_inputs;    // sources, objects and linker flags, in the order given
  std::string compiler;
  std::optional<Path> database_folder;
  bool may_fuse = true;
  std::optional<Words> mpi_flags;  // with `--mpi`: those that find <mpi.h>
  DependencyOptions dependencies;

  analysis::Options analysis;
  std::optional<Path> profile;  // from `sluice profile`, for the cost model
  std::vector<Path> models;     // files that describe libraries
  Words warning_flags;          // those of Sluice's own
  bool reports_sarif = false;

  // These follow from what the result is for.
  bool links = false;                 // the inputs make a whole executable or shared library
  bool is_partial = false;            // further Sluice files may be linked with the result
  bool reports_cpp_warnings = false;  // no C++ compiler will run, and give its own
  bool keeps_columns = true;          // at the price of generated code that is harder to read
  bool is_movable = false;            // the generated files name the user's headers by relative paths
  HeaderCaching header_caching = HeaderCaching::off;
};

}  // namespace sluice::tools
