// The node behind a label `[t]`: it merges a teleport into a stream, and finds out when both have ended.
#pragma once

#include <sluice/detail/abi.hpp>

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "mover.hpp"

namespace sluice::detail {

class Portal;

class TeleportState {
 public:
  std::atomic<long> handles = 1;
  /// Guards `portal`, and makes the senders one writer of its queue.
  std::mutex mutex;
  Portal* portal = nullptr;
};

class Portal final : public Mover {
 public:
  /// Labels the plan's teleport, or throws Error if it is in use. Needs no lock, like the destructor.
  Portal(Statement& owner, const Plan& plan, Channel* predecessor, Channel& queue, Channel& output);
  ~Portal() override { unlabel(); }
  Portal(const Portal&) = delete;
  Portal& operator=(const Portal&) = delete;

  /// Moves an element in. Called with the teleport's lock, and takes the graph's itself.
  void accept(void* element);

  Channels inputs() const noexcept override { return {inputs_.data(), inputs_[1] != nullptr ? 2U : 1U}; }
  Channels outputs() const noexcept override { return {&output_, 1}; }

  void launch() override;
  void list_awaited(std::vector<Node*>& awaited) const override;
  bool unstick() override;
  void find_senders() override;
  void on_reshaped() override;
  void on_failure_of(Node& filter, const std::exception_ptr& failure) override;
  void list_senders(std::vector<Node*>& senders, Sends least) const override;

 private:
  /// A node from which elements can come to this teleport.
  struct Feeder {
    Node* node;
    bool is_on_cycle;
  };

  void advance(Lock& lock) override;
  void unlabel() noexcept;
  Channel& queue() const noexcept { return *inputs_[0]; }
  Channel* predecessor() const noexcept { return inputs_[1]; }
  bool is_ancestor(const Node& node) const noexcept;
  std::exception_ptr failure() const noexcept;
  bool has_predecessor_ended() const noexcept;
  bool is_cut_off() const;
  bool is_called_from_cycle() const;
  bool is_behind(Node& filter);
  std::vector<Node*> find_upstream(Sends least);
  void visit_downstream(std::uint64_t search);

  TeleportState& teleport_;
  Construct convert_;
  std::array<Channel*, 2> inputs_;
  Channel* output_;
  bool launched_ = false;
  std::vector<std::pair<Node*, Sends>> senders_;
  std::vector<Feeder> feeders_;
  std::exception_ptr failure_;  // of a sender
};

}  // namespace sluice::detail
