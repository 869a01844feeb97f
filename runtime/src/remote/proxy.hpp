// On rank 0, a *proxy* stands in for each instance that runs elsewhere. To the scheduler it is a filter that blocks:
// its prologue, its batches and its epilogue each send a command (protocol.hpp), and push what comes back. So order,
// early exits and cancellation need nothing of their own. A split deals to the lanes that are free, so faster ranks get
// more.
#pragma once

#include <sluice/detail/remote.hpp>

#include <map>

#include "../sched/pool.hpp"
#include "coordinator.hpp"

namespace sluice::detail {

class SpreadCall final : public RemoteCall {
 public:
  SpreadCall(Coordinator& coordinator, std::uint64_t number, Recipe& call, const Statement& statement);
  SpreadCall(const SpreadCall&) = delete;
  SpreadCall& operator=(const SpreadCall&) = delete;
  ~SpreadCall() override;

  Proxy add_instance(int rank) override;

 private:
  class Link;

  /// The recipe of the proxies for one rank.
  struct Destination : Recipe {
    SpreadCall* call = nullptr;
    int rank = 0;
    int instances = 0;
    std::mutex opening;  // keeps the other instances behind the one that brings the arguments
    bool has_arguments = false;
  };

  static Body run_proxy(Destination& destination, Instance& instance);

  Coordinator& coordinator_;
  const std::uint64_t number_;
  Recipe& call_;
  const RemoteFilter& filter_;
  const Statement& statement_;
  const Pool::SpareToken spare_token_;
  std::map<int, Destination> destinations_;
};

}  // namespace sluice::detail
