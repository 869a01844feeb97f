// The base of the nodes that only move elements between channels: splits, joins and teleport merges.
//
// A neighbour that changes a channel calls notify(). If the router is idle, that thread most often runs it next. If it
// is running, it runs once more. So no thread ever waits for a router, and its state needs no lock.
#pragma once

#include "graph.hpp"

namespace sluice::detail {

class Router : public Node {
 public:
  using Node::Node;

  bool is_router() const noexcept final { return true; }
  bool can_run() const final { return has_news_; }
  bool is_cancelled() const noexcept final { return cancelled_; }
  Cost cost() const override { return Cost::trivial; }
  void on_input(Channel& /*input*/) override { notify(); }
  void on_room(Channel& /*output*/) override { notify(); }
  void launch() override;
  void cancel() override;
  void step(Lock& lock) final;

  /// Makes the node look at its channels again.
  void notify() {
    has_news_.exchange(true);
    graph.wake(*this);
  }

 protected:
  enum class Outcome : std::uint8_t { done, needs_whole_lock };

  /// One step of a node that is not cancelled. It is repeated with the whole lock if it asks for that.
  virtual Outcome advance(Lock& lock) = 0;
  /// The last step of one that is. It has the whole lock.
  virtual void wind_up(Lock& lock) { close_down(lock, nullptr); }

  /// Passes on up to `most` visible elements, whether or not there is room, and returns how many. It runs none of the
  /// program's code: it copies a few plain bytes, and hands on anything else where it lies.
  static std::size_t transfer(Channel& from, Channel& to, std::size_t most);

  /// Gives up the lock while it lives, if moving so many elements one by one is worth that or runs the program's code.
  class Moving {
   public:
    Moving(Graph& graph, Lock& lock, const ElementType* type, std::size_t count, bool runs_code = false);

   private:
    std::optional<Graph::Unlocked> unlocked_;
  };

  /// Ends the outputs with `failure`, destroys what waits in the inputs, and finishes.
  void close_down(Lock& lock, const std::exception_ptr& failure);

  bool cancelled_ = false;

 private:
  Atomic<bool> has_news_ = true;
};

}  // namespace sluice::detail
