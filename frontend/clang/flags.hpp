// Reads compiler flags by Clang's table of options, which knows their long spellings and which of them take values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sluice::frontend {

struct Flag {
  enum class Kind : std::uint8_t {
    unknown,  // to Clang; it may be GCC's
    compile,
    link,
    other,  // a file, or a flag that says what the compiler is to produce
  };

  Kind kind = Kind::unknown;
  std::string name;  // the main spelling, as in "-I" or "-std="
  std::string value;
  std::vector<std::string> words;  // as they were written
  bool lacks_value = false;
};

/// The flag that the words start with.
Flag read_flag(std::span<const std::string> words);
std::vector<Flag> read_flags(std::span<const std::string> words);

/// Leaves out each `-include` with its file.
std::vector<std::string> without_forced_headers(std::span<const std::string> words);

}  // namespace sluice::frontend
