// The folder in which the CMake functions describe a target, and its sources are lowered.
#pragma once

#include <map>

#include "analysis/analyse.hpp"
#include "tools/support/files.hpp"

namespace sluice::build_steps {

class Target {
 public:
  /// Reads the description that cmake/package/SluiceRules.cmake has written there.
  explicit Target(tools::Path folder);

  tools::Path stamp() const { return folder_ / "stamp"; }
  tools::Path summary() const { return folder_ / "summary"; }

  /// Where a source's lowered text is. That file is empty if the source needs no change.
  tools::Path lowered(const tools::Path& source) const;

  bool is_library = false;
  analysis::Sync sync = analysis::Sync::none;
  std::vector<tools::Path> units;
  std::vector<tools::Path> linked_summaries;
  /// The sources that CMake could name, with their lowered files, which the build tool knows of.
  std::map<tools::Path, std::string> named_sources;

 private:
  tools::Path folder_;
};

}  // namespace sluice::build_steps
