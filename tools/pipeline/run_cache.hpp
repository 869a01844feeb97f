// The executables of `sluice run`, kept for as long as all that went into them stays the same.
#pragma once

#include <optional>

#include "tools/pipeline/compile.hpp"

namespace sluice::tools {

class RunCache {
 public:
  RunCache(const BuildOptions& options, const Compiler& compiler);

  /// The executable, if none of its inputs has changed.
  std::optional<Path> find() const;

  /// What the Reporter had shown when an executable was built.
  static std::string transcript_of(const Path& executable);

  /// Where to build a new one.
  Path scratch_path() const;
  /// Takes in what was built there, and gives its lasting path.
  Path store(const Inputs& inputs, const std::string& transcript) const;

 private:
  Path folder_;
};

}  // namespace sluice::tools
