#include "placement.hpp"

#include "../support/settings.hpp"
#include "replication.hpp"

namespace sluice::detail {
namespace {

/// Whether an instance gets a batch whenever it is free, and no fixed share of the input.
bool is_dealt_freely(const Plan& replicas) noexcept {
  return replicas.count <= 0 && replicas.input != nullptr && replicas.split != Plan::Split::keyed;
}

}  // namespace

bool Placement::spreads(const Plan& plan) const noexcept {
  return cluster_ != nullptr && any_call_has(plan, is_remote);
}

std::size_t Placement::threads_for(const Plan& plan) const noexcept {
  return spreads(plan) ? cluster_->ranks_of_threads().size() : static_cast<std::size_t>(settings().parallelism());
}

const std::vector<std::size_t>& Placement::other_seats() const {
  const std::vector<int>& ranks = cluster_->ranks_of_threads();
  if (!other_seats_.empty()) return other_seats_;
  for (std::size_t seat = 0; seat < ranks.size(); ++seat) {
    if (ranks[seat] != 0) other_seats_.push_back(seat);
  }
  return other_seats_;
}

// A thread of another rank gets two instances, so that one works while the other's batch travels. Where the shares
// are fixed, rank 0 needs as many.
std::size_t Placement::count_instances(const Plan& replicas) const {
  const std::size_t threads = threads_for(replicas);
  if (replicas.input == nullptr) return threads;
  return threads + (is_dealt_freely(replicas) ? other_seats().size() : threads);
}

Placement::Seat Placement::seat_for(const Plan& replicas, std::size_t lane, Seat outer, std::size_t outer_lanes) const {
  if (!outer && spreads(replicas) && is_dealt_freely(replicas) && lane >= threads_for(replicas))
    return other_seats()[(lane - threads_for(replicas)) % other_seats().size()];
  // The first lanes of all the outer ones come first, then the second ones.
  return (lane * outer_lanes) + outer.value_or(0);
}

// A filter that reads its input through a statement stays, and the filters of that statement take over its seat.
RemoteCall::Proxy Placement::locate(const Plan& call, Seat seat) {
  const bool can_move = seat && spreads(call) && (call.input == nullptr || any_call_has(call, has_work_block));
  const int rank = can_move ? cluster_->ranks_of_threads()[*seat % threads_for(call)] : 0;
  if (rank == 0) return {call.recipe, call.start};
  const auto [remote, is_new] = calls_.try_emplace(call.recipe);
  if (is_new) statement_.attachments.push_back(remote->second = cluster_->begin_call(*call.recipe, statement_));
  return remote->second != nullptr ? remote->second->add_instance(rank) : RemoteCall::Proxy{call.recipe, call.start};
}

}  // namespace sluice::detail
