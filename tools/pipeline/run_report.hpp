// Reads what a program wrote to SLUICE_REPORT.
#pragma once

#include "tools/pipeline/program.hpp"
#include "tools/support/reporter.hpp"

namespace sluice::tools {

/// docs/tuning.md says what the fields mean.
struct RunReport {
  struct Rank {
    std::string host;
    int threads = 0;
  };

  /// What a remote stage has done on one rank.
  struct Share {
    int rank = 0;
    std::int64_t elements = 0;
    double busy_seconds = 0;
    double sent_bytes = 0;
    double received_bytes = 0;
  };

  struct Stage {
    std::string name;
    std::optional<std::string> before;
    std::optional<std::string> after;
    std::optional<std::string> inlined_into;
    analysis::Load load;
    std::int64_t dropped = 0;
    std::optional<double> peak_bytes;  // an earlier release did not write it
    std::vector<Share> ranks;
  };

  /// Times are in seconds.
  struct Latency {
    std::string name;
    double goal = 0;
    std::int64_t elements = 0;
    std::int64_t late = 0;
    double p50 = 0;
    double p90 = 0;
    double p99 = 0;
    double p999 = 0;
    double max = 0;
  };

  struct Parameter {
    std::string name;
    std::string preset;
    std::string value;
    bool is_pinned = false;
  };

  struct Step {
    double seconds = 0;
    double pulse = 0;
    std::map<std::string, std::string> set;
  };

  std::string tuning;
  int cores = 0;
  double seconds = 0;
  std::vector<Stage> stages;
  std::vector<Rank> ranks;
  std::vector<Latency> latencies;
  std::vector<Parameter> parameters;
  std::vector<Step> steps;
  std::int64_t dropped_steps = 0;
  std::vector<std::vector<double>> pulse;  // pairs of a time and the pulse
};

/// Fails if the file is no such report.
RunReport read_report(const Path& path);

/// Fails likewise, and warns if it is of another program.
analysis::Loads read_loads(const Path& path, const Program& program, Reporter& reporter);

}  // namespace sluice::tools
