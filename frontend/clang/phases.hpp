// The phases that run Clang before the views are checked. This header includes none of Clang's.
#pragma once

#include <optional>
#include <vector>

#include "frontend/clang/options.hpp"
#include "frontend/syntax/edits.hpp"
#include "frontend/syntax/parse.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::frontend {

struct Preprocessed {
  std::vector<Preprocessing> files;  // what the preprocessor did to each
  std::string preamble;              // a header that includes the unit's system headers, under the same macros
  std::string leading;               // the same for those before the unit's own code
  std::string leading_key;           // the files that this reads, and their contents
  std::string plain;                 // a header that includes the user's plain C++ headers, or nothing
  std::string plain_key;
};

/// Fills in the unit's files and includes. `precompiled` is the path of a preamble's result, or empty.
Preprocessed preprocess(const SourceRef& main_file, const Options& options, const std::string& precompiled, Unit& unit);

/// Writes no output if the header has errors. On top of `base`, another precompiled header, warnings count as errors.
void precompile(const std::string& header, const Options& options, const std::string& output,
                const std::string& base = "");

}  // namespace sluice::frontend
