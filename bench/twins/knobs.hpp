// What the benchmark sweeps in the oneTBB versions.
#pragma once

#include <cstdlib>

inline std::size_t knob(const char* variable, std::size_t usual) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return text != nullptr ? std::strtoul(text, nullptr, 10) : usual;
}

inline const std::size_t tokens = knob("TOKENS", 8);
inline const std::size_t grain = knob("GRAIN", 64);
