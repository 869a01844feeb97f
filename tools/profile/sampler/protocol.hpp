// How the profiler talks to the program that it samples. That one forks a child for each sample, so every sample starts
// from the same state, and may crash.
#pragma once

namespace sluice_probe {

/// Holds two descriptors: a socket for requests and replies, and the file of the shared memory.
inline constexpr const char* variable = "SLUICE_SAMPLER";

/// The reply is an int: the child's status as `waitpid` gives it, or `timed_out`.
struct Request {
  unsigned long long seed;
  unsigned long long sample;
  double seconds;
};

inline constexpr int timed_out = -1;

/// How far a sample of one function has come.
enum class Progress : unsigned char { drawing, refused, calling, finished };

/// The start of the shared memory. The counters follow.
struct alignas(unsigned long long) Shared {
  Progress progress;
  bool has_ended_alone;  // with no other thread and no signal handler, so no block can have been left half way
  char text[2048];       // the inputs so far; or why they are refused
};

}  // namespace sluice_probe
