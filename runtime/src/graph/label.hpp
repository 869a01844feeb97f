// The node behind a label `[t]`, as the graph's Topology sees it. That says when the teleport ends.
#pragma once

#include "router.hpp"

namespace sluice::detail {

/// Its functions are called with the whole lock.
class Label : public Router {
 public:
  Label(Statement& owner, TeleportState& teleport, bool is_confined) noexcept
      : Router(owner), teleport_(teleport), is_confined_(is_confined) {}

  TeleportState& teleport() const noexcept { return teleport_; }
  /// Whether only the filters that have the teleport as an argument can send to it.
  bool is_confined() const noexcept { return is_confined_; }

  virtual bool is_empty() const noexcept = 0;
  virtual bool has_predecessor_ended() const noexcept = 0;
  virtual bool has_ended() const noexcept = 0;
  /// The failure that the merged stream is to end with, if any has come.
  virtual std::exception_ptr failure() const noexcept = 0;

  /// Closes the teleport.
  virtual void end() = 0;
  /// What a failed sender has sent is still processed, and its failure follows that.
  virtual void follow_with(const std::exception_ptr& failure, bool comes_down_the_stream) = 0;
  /// The filter that has sent through this channel has finished.
  virtual void detach(Channel& side) noexcept = 0;

  // The topology's notes.
  bool is_listed = false;
  bool is_set_aside = false;  // until one sender has finished
  std::uint64_t number = 0;

 private:
  TeleportState& teleport_;
  bool is_confined_;
};

}  // namespace sluice::detail
