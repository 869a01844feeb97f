// The node behind a label `[t]`: it merges a teleport into a stream.
//
// A filter within the label's statement gets a channel of its own into the teleport, so its sends cost what pushes do.
// Other senders, such as tasks and the filters of other statements, share one queue behind the teleport's mutex.
#pragma once

#include <sluice/detail/abi.hpp>

#include <array>
#include <atomic>
#include <vector>

#include "../graph/label.hpp"
#include "backlog.hpp"

namespace sluice::detail {

class TeleportMerge;

class TeleportState {
 public:
  std::atomic<long> handles = 1;
  /// Guards `merge`, and makes the senders that share its queue one writer.
  Mutex mutex;
  TeleportMerge* merge = nullptr;
};

class TeleportMerge final : public Label {
 public:
  /// Labels the plan's teleport, or throws Error if it is in use. Needs no lock, like the destructor.
  TeleportMerge(Statement& owner, const Plan& plan, Channel* predecessor, Channel& queue, Channel& output);
  ~TeleportMerge() override;
  TeleportMerge(const TeleportMerge&) = delete;
  TeleportMerge& operator=(const TeleportMerge&) = delete;

  // These two are called with the teleport's mutex, and take the graph's lock themselves.
  /// Gives a running filter its own channel.
  Channel& attach(Node& sender);
  /// Moves an element into the shared queue.
  void accept(void* element);
  /// The elements in that queue if they are over the budget, and otherwise 0. It needs no lock.
  std::size_t excess() const noexcept;
  /// Throws Error if that queue has all the memory that it may take.
  void check_room_to_grow() const;

  /// The slow path of a send through a sender's own channel.
  void overflow(Lock& lock, Channel& side);

  Channels inputs() const noexcept override { return {inputs_.data(), inputs_[1] != nullptr ? 2U : 1U}; }
  Channels outputs() const noexcept override { return {&output_, 1}; }
  const char* name() const noexcept override { return "(teleport)"; }

  void launch() override;
  void cancel() override;
  void on_input(Channel& input) override;
  void on_end(Channel& input) override;
  void discard_held(Lock& lock) override;
  void list_awaited(std::vector<Node*>& awaited) const override;
  bool waits_elsewhere(const Channel& input) const override { return input.is_side; }
  bool is_starved() const override { return is_empty() && Router::is_starved(); }
  bool resolve_stall() override;

  bool is_empty() const noexcept override;
  bool has_predecessor_ended() const noexcept override;
  bool has_ended() const noexcept override { return state == State::finished || queue().closed; }
  std::exception_ptr failure() const noexcept override;
  void end() override;
  void follow_with(const std::exception_ptr& failure, bool comes_down_the_stream) override;
  void detach(Channel& side) noexcept override;

 private:
  friend struct Layout;

  Outcome advance(Lock& lock) override;
  bool take_teleported();
  bool is_listening();
  void guard_sides() noexcept;
  Channel& queue() const noexcept { return *inputs_[0]; }
  Channel* predecessor() const noexcept { return inputs_[1]; }

  Construct convert_;  // between numbers or pointers, so it runs none of the program's code
  std::array<Channel*, 2> inputs_;
  Channel* output_;
  std::vector<std::unique_ptr<Channel>> sides_;
  std::vector<Channel*> unused_sides_;  // of senders that have finished; it has room for all
  NewsList<Channel, &Channel::consumer_link> news_;
  Backlog backlog_;
  bool is_launched_ = false;
  bool is_accepting_ = false;   // a sender is moving an element into the shared queue
  std::exception_ptr failure_;  // of a sender
};

}  // namespace sluice::detail
