// Commands with a time limit, whose output goes to files.
#pragma once

#include "tools/support/stopwatch.hpp"
#include "tools/tune/options.hpp"

namespace sluice::tune {

using tools::Stopwatch;

inline constexpr double no_limit = 1e9;

struct Job {
  std::vector<Words> commands;  // one after another, until one fails
  Path folder;                  // to run them in
  Path output;
  Path errors = {};  // by default with the output
  Path input = "/dev/null";
  Words variables = {};  // NAME=VALUE
  double limit = no_limit;
};

/// Runs them side by side. For each it gives what went wrong, or nothing. What a job started ends with it.
/// It needs a SignalGuard.
Words run_jobs(const std::vector<Job>& jobs);

inline std::string run_job(const Job& job) { return run_jobs({job})[0]; }

/// What is wrong with a status from wait(), or nothing.
std::string fault_in(int status);

/// The end of a job's output, for a message.
std::string tail_of(const Path& output);

}  // namespace sluice::tune
