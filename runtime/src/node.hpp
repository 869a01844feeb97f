// What the scheduler runs: a filter instance, or a split, join or portal between channels.
#pragma once

#include <span>
#include <vector>

#include "channel.hpp"
#include "gauge.hpp"
#include "heartbeat.hpp"
#include "intrusive_list.hpp"
#include "platform.hpp"

namespace sluice::detail {

class Graph;
class Worker;
struct Statement;

using Channels = std::span<Channel* const>;

/// Every member is guarded by the graph's lock, and every function is called with it.
class Node {
 public:
  enum class State : std::uint8_t { idle, ready, running, finished };

  /// What a running node is waiting for inside its step.
  enum class Wait : std::uint8_t {
    nothing,
    room,
    input,
    demand,  // for the next filters to act on all that it has pushed; see graph_lockstep.cpp
  };

  /// How a thread that has work of its own may treat this node when it is ready.
  enum class Weight : std::uint8_t {
    cheap,  // cheaper to run at once than to hand to another core
    light,  // run it to get room for a push
    slow,   // do that only in a sequential statement
    heavy,  // leave it to another thread
  };

  /// How a node at the end of a channel may stop reading it, as far as a source that feeds it has to care.
  enum class Leaving : std::uint8_t {
    in_parallel,  // it is no lone filter, and waiting for it after each element would undo its parallelism
    never,
    when_closed,
    any_time,
  };

  enum class Sends : std::uint8_t { never, conceivably, likely };

  explicit Node(Statement& owner) noexcept;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  virtual Channels inputs() const noexcept = 0;
  virtual Channels outputs() const noexcept = 0;

  /// Called once, when the whole statement is built.
  virtual void launch();
  virtual bool can_run() const = 0;
  /// Does a bounded amount of work if it can. Gives up the lock while the program's code runs.
  virtual void step(Lock& lock) = 0;
  virtual Weight weight() const = 0;
  /// Whether the node only moves elements between channels.
  virtual bool is_mover() const noexcept { return false; }

  /// An input has more elements or marks, or has ended.
  virtual void on_input(Channel& input);
  /// An output has more room.
  virtual void on_room(Channel& output);
  /// The consumer of an output has stopped.
  virtual void on_abandoned(Channel& output);
  /// Ends the node as soon as it can, and tells its producers.
  virtual void cancel() = 0;

  /// Asks a running node to come to rest, without ending it. restore() undoes that.
  virtual void interrupt() {}
  virtual void restore() {}
  /// Applies the early exit that ends the region around the node.
  virtual void obey(const Halt& /*halt*/) noexcept {}
  virtual Leaving leaving() const noexcept { return Leaving::in_parallel; }
  /// Whether a statement that read the node's input has come and gone.
  virtual bool has_read_by_statement() const noexcept { return false; }
  /// False until a prologue has begun. Even a held node goes that far, so that no prologue comes late.
  virtual bool has_started() const noexcept { return true; }

  /// Asks a running node to end its step soon.
  virtual void hurry() noexcept {}

  /// The node that this one's thread should turn to next, if it is ready. It may have to run on top of a writer.
  virtual Node* follower(bool is_above_writer) const;
  /// For nodes on the graph's list of tuned ones: follows the knobs. Returns whether work waits for one to change.
  virtual bool retune() { return false; }

  /// For an idle node with input: the consumer that has to run before it can go on, if that is one node.
  virtual Node* obstacle() const;
  /// For a resting node: those of which one has to act before it can go on.
  virtual void list_awaited(std::vector<Node*>& awaited) const;
  /// How many elements the node would like to be dealt at once.
  virtual std::size_t appetite() const;
  /// Whether `input` is full only because its turn has not come.
  virtual bool waits_elsewhere(const Channel& /*input*/) const { return false; }

  /// For nodes on the graph's watch list: resolves a wait that no event will end.
  /// Returns whether that may yet come with time alone.
  virtual bool unstick() { return false; }
  /// The node lies on a cycle through a teleport, where waiting for a turn would never end.
  virtual void join_first_come() {}
  /// Whether a resting node has passed on all that it can until it gets more input.
  virtual bool is_starved() const;
  /// The one input that a round-robin join is waiting for, if any.
  virtual const Channel* awaited_turn() const noexcept { return nullptr; }
  /// Adds the teleports that a filter is known to use. Returns whether it sends to others.
  virtual Sends list_teleports(std::vector<const TeleportState*>& /*known*/) const { return Sends::never; }

  /// For a running node: whether its thread is in its own code, and neither waits nor works for another.
  bool is_executing() const noexcept;
  bool waits_for_consumer() const noexcept { return wait == Wait::room || wait == Wait::demand; }
  bool is_resting() const noexcept { return state == State::idle || (wait == Wait::input && sleeper != nullptr); }

  Statement& statement;
  Graph& graph;
  std::size_t index = 0;  // in the statement; the nodes of an operand are numbered consecutively
  State state = State::idle;
  Wait wait = Wait::nothing;
  Node* holder = nullptr;       // keeps this node from running, and is told when it comes to rest
  Worker* sleeper = nullptr;    // the thread that is parked in this node's step
  Node* carrying = nullptr;     // the node that runs on top of this one's stack
  Statement* nested = nullptr;  // the statement that has taken over this filter's streams
  Nanoseconds stalled{};        // time in this step that went to waiting and to other nodes
  bool uses_thread_locals = false;
  bool blocks = false;          // the program's code was found blocked in the last step
  bool was_lent = false;        // so far in this one, though a node that it carried has taken the token back
  Worker* runner = nullptr;     // in this step
  bool is_excused = false;      // in a sequential statement, the others need not wait for it
  bool has_overstayed = false;  // it has pushed once in this step while its token was due
  Tick ticks_asleep = 0;
  Gauge gauge;
  Tick ready_since = 0;
  std::uint64_t visit = 0;  // for the topology's searches
  ListLinks<Node> links;    // among the ready nodes or the running ones
};

}  // namespace sluice::detail
