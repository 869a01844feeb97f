// How the front end is to set up Clang.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/basic/source.hpp"

namespace sluice::frontend {

class Checker;

/// The system headers that a unit includes before any code of its own. Precompiled, they mean just the same.
struct LeadingHeaders {
  std::string text;  // of a header that includes them
  std::string key;   // differs if they, or the flags, do
};

struct Options {
  /// As for GCC or Clang. Those that Clang does not know are ignored.
  std::vector<std::string> flags;
  /// Sluice's share/sluice folder.
  std::string resource_folder;
  /// Whether to report Clang's warnings about plain C++. A build leaves them to the C++ compiler.
  bool reports_cpp_warnings = false;
  /// Is shown a unit that has no errors, while Clang's AST of it lives.
  std::function<void(const Checker&)> inspect = nullptr;
  /// Texts to read in place of the files at their paths.
  std::vector<SourceRef> unsaved = {};
  /// Where to keep the unit's headers precompiled from check to check, or empty. With it, the unit lists
  /// only some of the system's.
  std::string preamble_folder = {};
  /// Without such a folder: gives the path of these headers in precompiled form, or an empty string.
  std::function<std::string(const LeadingHeaders&, const Options&)> find_precompiled = nullptr;
  /// Whether to leave uninstantiated the libraries' functions that cannot call the program's, and to take the user's
  /// plain headers from the preamble too. That misses errors inside either.
  bool is_quick = false;
};

/// The flags that concern Clang, with forced includes passed around Clang's driver. That would take a precompiled
/// header that lies beside one, which may be another compiler's.
std::vector<std::string> flags_for_clang(const std::vector<std::string>& flags);

/// Where Clang's own <stddef.h> and <immintrin.h> are. Another compiler's use built-ins that Clang lacks.
std::string builtin_header_folder();

}  // namespace sluice::frontend
