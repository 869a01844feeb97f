// What a build has made.
#pragma once

#include "tools/tune/options.hpp"

namespace sluice::tune {

struct Binary {
  std::string digest;
  std::uint64_t size = 0;
};

/// Of an ELF file, only the code and data that are loaded count: its debug information records the flags themselves.
Binary inspect_binary(const Path& path);

}  // namespace sluice::tune
