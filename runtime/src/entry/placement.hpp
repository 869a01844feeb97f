// Decides on which rank each copy of a remote filter runs. In a program that runs alone, all stay where they are.
//
// The threads of the job are numbered so that they go round the ranks. Each lane of a replicated stage gets one.
#pragma once

#include <map>
#include <optional>

#include "../nodes/cluster.hpp"

namespace sluice::detail {

class Placement {
 public:
  /// The number of a thread of the job. Nothing outside any replicated stage.
  using Seat = std::optional<std::size_t>;

  explicit Placement(Statement& statement) noexcept : statement_(statement) {}

  /// Whether the plan has filters that other ranks could run.
  bool spreads(const Plan& plan) const noexcept;
  /// Of the whole job if the plan spreads, and otherwise of this process.
  std::size_t threads_for(const Plan& plan) const noexcept;
  /// How many instances a `+` makes if it spreads.
  std::size_t count_instances(const Plan& replicas) const;

  /// `outer` is the seat of the lane around the stage, which is one of `outer_lanes`.
  Seat seat_for(const Plan& replicas, std::size_t lane, Seat outer, std::size_t outer_lanes) const;

  /// The call itself, or its proxy if that seat is on another rank.
  RemoteCall::Proxy locate(const Plan& call, Seat seat);

 private:
  /// The seats that are not on rank 0.
  const std::vector<std::size_t>& other_seats() const;

  Statement& statement_;
  Cluster* cluster_ = the_cluster;
  mutable std::vector<std::size_t> other_seats_;
  std::map<const Recipe*, std::shared_ptr<RemoteCall>> calls_;
};

}  // namespace sluice::detail
