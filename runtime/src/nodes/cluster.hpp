// What the scheduler knows of other ranks. The layer `remote` provides it, in programs that are built with `--mpi`.
#pragma once

#include <sluice/detail/abi.hpp>

#include <atomic>
#include <memory>
#include <vector>

#include "../graph/statement.hpp"

namespace sluice::detail {

struct RemoteFilter;

/// How much work a batch for another rank should be. Its messages cost some tens of microseconds at each end.
inline constexpr Nanoseconds remote_batch_time = std::chrono::milliseconds(10);

/// One run of a call of a remote filter.
class RemoteCall {
 public:
  RemoteCall() = default;
  RemoteCall(const RemoteCall&) = delete;
  RemoteCall& operator=(const RemoteCall&) = delete;
  virtual ~RemoteCall() = default;

  struct Proxy {
    Recipe* recipe;
    Start start;
  };

  /// A filter that stands in for one more instance on a rank other than 0.
  virtual Proxy add_instance(int rank) = 0;
};

class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  /// A rank for each thread of the job: the first threads of all ranks, then the second ones, and so on.
  virtual const std::vector<int>& ranks_of_threads() const noexcept = 0;
  /// Null if the other ranks do not have the filter, as when it is in a plug-in, or have been told to end.
  virtual std::shared_ptr<RemoteCall> begin_call(Recipe& call, const Statement& statement) = 0;
};

/// Set on rank 0 while `main` runs, if there are other ranks.
extern std::atomic<Cluster*> the_cluster;

/// Takes the number in a Recipe.
const RemoteFilter& remote_filter_at(unsigned number);
unsigned count_remote_filters();

}  // namespace sluice::detail
