// Runs the samples of an instrumented program, one at a time.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <sys/types.h>

#include "tools/profile/options.hpp"
#include "tools/profile/sampler/protocol.hpp"

namespace sluice::profile {

struct Outcome {
  std::string fault;   // as in "crashed (Segmentation fault)"; empty if the counters hold
  std::string input;   // as in "x = 7"
  std::string errors;  // the end of what it wrote to standard error, if it has a fault or a status
  bool is_endless = false;
  bool has_ended_alone = false;  // see protocol.hpp
  int exit_status = 0;
};

class Runner {
 public:
  Runner(const Path& executable, std::size_t counters, const Options& options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// Fails if an input cannot be drawn.
  Outcome run(std::uint64_t sample, double seconds);
  llvm::ArrayRef<std::uint64_t> counters() const { return {reinterpret_cast<std::uint64_t*>(shared_ + 1), counters_}; }

 private:
  void start(const Path& executable, int socket, int memory);
  int exchange(const sluice_probe::Request& request);
  std::string last_errors() const;
  std::size_t shared_size() const { return sizeof(sluice_probe::Shared) + (counters_ * sizeof(std::uint64_t)); }

  const Options& options_;
  std::size_t counters_;
  sluice_probe::Shared* shared_ = nullptr;
  int socket_ = -1;
  int errors_ = -1;
  pid_t server_ = 0;
};

}  // namespace sluice::profile
