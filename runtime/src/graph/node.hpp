// What the scheduler runs: a filter instance, or a router (a split, a join or a teleport's merge) between channels.
//
// One thread runs a node at a time. Its state is one atomic word, and whoever changes it from `idle` owns the next
// step:
//
//             wake(), if it can run          a thread takes it from a queue          Graph::finish()
//     idle  ----------------------->  ready  ------------------------------>  running  --------------->  finished
//      ^  <------- hold() ----------                                             |
//      +----------------------- the step ends, and calls wake() again -----------+
//
// A neighbour changes a channel and then calls wake(). The runner stores `idle` and then calls wake(). With a fence in
// between on both sides, at least one of them sees both changes, so no node stays idle that could run.
#pragma once

#include <span>
#include <vector>

#include "../channel/channel.hpp"
#include "../sched/heartbeat.hpp"
#include "../support/intrusive_list.hpp"
#include "../telemetry/gauge.hpp"

namespace sluice::detail {

class Graph;
class Lock;
class Worker;
struct Statement;
struct Stripe;

using Channels = std::span<Channel* const>;

/// One of several operands that lie side by side. The nodes of a statement are numbered in the order of the stream.
struct Branch {
  std::size_t end = 0;   // of its nodes
  std::size_t join = 0;  // the node behind all the branches
  const Branch* outer = nullptr;
  bool is_counted = false;  // the program has said how many there are, so they may rely on running side by side
};

/// A function is called with one stripe of the graph's lock, unless it is listed under the whole lock.
class Node {
 public:
  enum class State : std::uint8_t { idle, ready, running, finished };

  /// What a running node is waiting for inside its step.
  enum class Wait : std::uint8_t {
    nothing,
    room,    // in `full_output`
    memory,  // for the elements ahead of it to leave the budget some
    input,
    demand,  // for the next filters to act on all that it has pushed; see graph_lockstep.cpp
  };

  /// How long a step of a ready node would keep a writer that runs it on top of its own stack.
  enum class Cost : std::uint8_t {
    trivial,  // less than handing its elements to another core
    quick,    // a few microseconds for each element
    finite,
    unmeasured,
    unbounded,  // a source, a prologue, an epilogue, or actions that block
  };

  /// How a node at the end of a channel may stop reading it, as far as a source that feeds it has to care.
  enum class Leaving : std::uint8_t {
    in_parallel,  // waiting for it after each element would undo its parallelism
    never,
    when_closed,
    any_time,
  };

  /// How a join needs its lanes to run, if they have no input and so start with sources of their own.
  enum class Merging : std::uint8_t {
    no_sources,
    in_turn,
    at_once,  // it takes first come, or a lane waits for other threads and so perhaps for another lane
  };

  enum class Sends : std::uint8_t { never, conceivably, likely };

  explicit Node(Statement& owner) noexcept;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  virtual Channels inputs() const noexcept = 0;
  virtual Channels outputs() const noexcept = 0;
  virtual bool is_router() const noexcept { return false; }
  /// The filter's name in the source, or null.
  virtual const char* name() const noexcept { return nullptr; }

  // Any thread may call these, while the node runs too.
  virtual bool can_run() const = 0;
  virtual bool is_cancelled() const noexcept = 0;
  /// An input has more elements or marks.
  virtual void on_input(Channel& input);
  /// An output has more room.
  virtual void on_room(Channel& output);
  /// Asks a running node to end its step soon.
  virtual void hurry() noexcept {}
  bool has_trait(unsigned any) const noexcept { return (traits & any) != 0; }
  bool awaits_other_threads() const noexcept { return has_trait(is_seen_to_wait) && has_trait(may_block | may_spin); }
  /// Whether `other` lies downstream of this node.
  bool feeds(const Node& other) const noexcept;
  /// Whether a filter that drops elements rather than wait lies between this node and `other`, or is this node.
  bool is_decoupled_from(const Node& other) const noexcept;

  // For the thread that runs the node, or holds the queue that it is in.
  /// Does a bounded amount of work if it can. Gives up the lock while the program's code runs.
  virtual void step(Lock& lock) = 0;
  virtual Cost cost() const = 0;

  // With the whole lock: starting and ending.
  /// Called once, when the whole statement is built.
  virtual void launch();
  /// An input is closed or halted.
  virtual void on_end(Channel& input) { on_input(input); }
  /// The consumer of an output has stopped.
  virtual void on_abandoned(Channel& output);
  /// Ends the node as soon as it can, and tells its producers.
  virtual void cancel() = 0;
  /// False until a prologue has begun. Even a held node goes that far, so that no prologue comes late.
  virtual bool has_started() const noexcept { return true; }

  // With the whole lock: early exits in a region.
  /// Asks a running node to come to rest, without ending it. restore() undoes that.
  virtual void interrupt() {}
  virtual void restore() {}
  /// Applies the early exit that ends the region around the node.
  virtual void obey(const Halt& /*halt*/) noexcept {}
  /// Destroys the elements that it holds outside any channel.
  virtual void discard_held(Lock& /*lock*/) {}
  /// Whether a statement that read the node's input has come and gone.
  virtual bool has_read_by_statement() const noexcept { return false; }

  // With the whole lock: waits that no event would end.
  /// For the nodes that the graph watches. They return whether time alone may give them more to do.
  virtual bool resolve_stall() { return false; }
  virtual bool on_tick() { return false; }
  /// For a running filter: gives up the input behind the action that it is in. Returns the first position that it
  /// leaves.
  virtual std::optional<Position> cut_batch() noexcept { return std::nullopt; }
  /// For a resting node: those of which one has to act before it can go on.
  virtual void list_awaited(std::vector<Node*>& awaited) const;
  /// The one input that a round-robin join is waiting for, if any.
  virtual const Channel* awaited_turn() const noexcept { return nullptr; }
  /// The same for any join.
  virtual const Channel* awaited_input() const noexcept { return nullptr; }
  virtual std::size_t held_elements() const noexcept { return 0; }
  virtual Leaving leaving() const noexcept { return Leaving::in_parallel; }
  virtual Merging merging() const noexcept { return Merging::no_sources; }
  /// Where the next element goes.
  virtual Channel& current_output() const noexcept { return *outputs()[0]; }

  // With the whole lock: teleports.
  /// The node lies on a cycle through a teleport, where waiting for a turn would never end.
  virtual void join_first_come() {}
  /// Whether a resting node has passed on all that it can until it gets more input.
  virtual bool is_starved() const;
  /// Adds the teleports that a filter is known to use. Returns whether it sends to others.
  virtual Sends list_teleports(std::vector<const TeleportState*>& /*known*/) const { return Sends::never; }

  /// Whether `input` is full only because its turn has not come, and may grow within the budget.
  virtual bool waits_elsewhere(const Channel& /*input*/) const { return false; }

  /// For a running node: whether its thread is in its own code, and neither waits nor works for another.
  bool is_executing() const noexcept;
  bool waits_for_consumer() const noexcept { return wait != Wait::nothing && wait != Wait::input; }
  bool is_parked() const noexcept { return sleeper != nullptr; }
  bool is_resting() const noexcept { return state == State::idle || (wait == Wait::input && sleeper != nullptr); }

  // Fixed when the statement is built.
  Statement& statement;
  Graph& graph;
  std::size_t index = 0;  // in the statement
  const Branch* branch = nullptr;
  unsigned traits = 0;
  bool is_replica = false;    // it takes batches that its siblings could take as well
  bool is_rest_read = false;  // for a source: the program may go on to read the input that it leaves

  // Shared between threads.
  Atomic<State> state = State::idle;
  Atomic<Wait> wait = Wait::nothing;
  Atomic<Worker*> sleeper = nullptr;   // the thread that is parked in this node's step
  Atomic<bool> is_dropper = false;     // it pushes on demand and drops the rest, so it never waits for room
  Atomic<int> droppers_before = 0;     // such filters that feed it, in its statement or in those nested in that
  Atomic<std::size_t> batch_size = 1;  // how many elements it would like to be dealt at once

  // Changed only under the whole lock.
  Node* holder = nullptr;              // keeps this node from running, and is told when it comes to rest
  Statement* nested = nullptr;         // the statement that has taken over this filter's streams
  std::vector<Channel*> side_outputs;  // into teleports
  bool is_watched = false;
  ListLinks<Node> watch_links;
  std::uint64_t visit = 0;  // these two are for the topology's searches
  std::uint64_t visit_ahead = 0;

  // Guarded by `stripe`, in whose list of ready or running nodes it is.
  Stripe* stripe = nullptr;
  ListLinks<Node> links;
  Time ready_since;
  Worker* runner = nullptr;
  Node* guest = nullptr;           // the node that runs on top of this one's stack
  Channel* full_output = nullptr;  // while it waits for room
  Nanoseconds busy{};              // in the program's code, so far
  Nanoseconds stalled{};           // time in this step that went to waiting and to other nodes
  Nanoseconds starved_others{};    // time in which it pushed nothing because of a guest, though its output was empty
  bool blocks = false;             // the program's code was found blocked in the last step
  bool was_lent = false;           // so far in this one, though a guest has taken the token back
  bool has_waited_long = false;    // the last time that it parked for room
  bool is_excused = false;         // in a sequential statement, the others need not wait for it
  bool has_overstayed = false;     // it has pushed once in this step while its token was due
  Tick ticks_asleep = 0;
  Time birth = Stamps::unborn;  // of the elements that it works on; a source's are born as it pushes them
  bool stamps_itself = false;   // it gathers elements, and stamps its output when it takes the first of a group
  Gauge gauge;
};

}  // namespace sluice::detail
