// What the case studies share as command-line tools.
#pragma once

#include <charconv>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Arguments = std::vector<std::string>;

inline int parse_number(std::string_view text, int least, int most, const std::string& what) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= least && value <= most) return value;
  throw std::runtime_error(what + " must be from " + std::to_string(least) + " to " + std::to_string(most) + ", not '" +
                           std::string(text) + "'");
}

inline void require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

/// Gives the exit status, and says why if the job has failed.
template <class Job>
int run_tool(const char* name, int argc, char** argv, Job job) {
  try {
    job(Arguments(argv + 1, argv + argc));
    require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "cannot write");
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s: %s\n", name, error.what());
    return 1;
  }
}
