// What is known of a program before it runs: its functions' blocks, their estimates, and what is to be called.
#pragma once

#include "analysis/profile/callable.hpp"
#include "tools/pipeline/steps.hpp"
#include "tools/profile/options.hpp"

namespace sluice::profile {

struct Function : analysis::SourceFunction {
  std::vector<double> estimates;  // for each block, in one call or action
  bool has_estimates = false;     // of its own code; otherwise they are mere guesses
  std::optional<double> calls;    // estimated for one call of the target; nothing if that is not seen to reach it
};

struct Subject {
  std::vector<Function> functions;                    // in the order of the files' text
  std::map<std::string, frontend::SyntaxTree> files;  // by their real paths
  std::optional<analysis::Callable> target;
  std::string target_unit;  // the real path of a source that defines it
  bool is_in_c = false;
  bool uses_sluice = false;
  /// What the names and the specs of the inputs mean there. One is defined if any source defines it.
  std::map<std::string, analysis::GlobalName> globals;
};

inline bool is_array(const analysis::GlobalName& global) {
  return !global.shape.empty() && global.shape[0].kind == analysis::TypeLevel::Kind::array;
}

/// Reports the program's errors and warnings on the way.
Subject study(const Options& options, tools::Reporter& reporter);

}  // namespace sluice::profile
