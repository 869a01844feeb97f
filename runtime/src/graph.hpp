// The scheduler of one connected graph.
//
// One lock guards all its nodes and channels. It is taken once for each batch and never held while the
// program's code runs. Locks are taken in this order: a teleport's or the runtime's, a graph's, the pool's.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "node.hpp"
#include "runtime.hpp"
#include "statement.hpp"
#include "topology.hpp"

namespace sluice::detail {

/// Unless it says otherwise, a function is called with the lock.
class Graph final : public Job, public Watched, public std::enable_shared_from_this<Graph> {
 public:
  /// A graph that is `expected_brief` stays on the thread that reached it until it turns out not to be.
  Graph(Runtime& runtime, bool expected_brief, bool may_fuse);

  BriefMutex mutex;
  Topology topology;

  /// Gives up the lock while it lives, for the program's code, and first stops the tokens that are due.
  class Unlocked {
   public:
    Unlocked(Graph& graph, Lock& lock);
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() { lock_.lock(); }

   private:
    Lock& lock_;
  };

  /// Starts the statement's nodes, and works on them until all have finished.
  void run(Lock& lock, Statement& statement);
  /// Fails the statement at once, for a fault that does not travel down a stream.
  void abort(Statement& statement, std::exception_ptr failure);

  // Scheduling.
  void wake(Node& node);
  void finish(Node& node);
  /// Keeps a node from running, until let_go().
  void hold(Node& node, Node& holder);
  void let_go(Node& node);
  /// Marks a node as running before the thread that will call step_on_own_thread() exists.
  void reserve(Node& node);
  void step_on_own_thread(Lock& lock, Node& node);
  /// Parks the thread in a node's step until there is room, or the node can run.
  void suspend(Lock& lock, Node& node, Node::Wait reason);
  void resume(Node& node) const;
  /// Asks for another thread if there is ready work. Called before this one gets busy for long.
  void recruit();
  /// The same, even if the graph was expected to be brief.
  void go_parallel();
  void watch(Node& node) { watched_.push_back(&node); }
  void watch_knobs(Node& node) { tuned_.push_back(&node); }
  /// Stopping a token runs the program's callbacks, so it waits until a worker next gives up the lock.
  void stop_later(std::stop_source source);
  void flush_stops(Lock& lock);

  // Events on channels.
  void announce(Channel& channel);
  /// The consumer has released elements or marks.
  void note_taken(Channel& channel);
  void close(Channel& channel, std::exception_ptr failure);
  void halt(Channel& channel, Halt halt);
  void abandon(Channel& channel);
  /// Destroys what waits in a channel, for its consumer.
  void discard(Lock& lock, Channel& channel);
  /// Lets pushes take the fast path, which the monitor then has to watch.
  void arm(Channel& channel);
  /// The slow path of a push.
  bool overflow(Lock& lock, Channel& channel);
  /// Before a source takes an element that it cannot put back: waits until the filters that follow it are certain to
  /// want one, or it is cancelled. Returns false if none of them can leave, so that there is no need to call it again.
  bool await_demand(Lock& lock, Node& source);
  /// A filter has ended with a failure, which travels through teleports as well as down its own branch.
  void report_failure(Node& filter, const std::exception_ptr& failure);

  /// The time at which the last step began or ended.
  Time time() const noexcept { return time_; }
  Time update_time() noexcept { return time_ = now(); }
  Nanoseconds age() const noexcept { return time_ - started_; }
  Nanoseconds busy_time() const noexcept { return busy_; }
  void add_busy_time(Nanoseconds time) noexcept { busy_ += time; }
  bool seems_brief() const noexcept { return seems_brief_; }
  bool may_fuse() const noexcept { return may_fuse_; }
  /// The source of random decisions under SLUICE_TUNE=chaos, otherwise null.
  Dice* chaos() noexcept { return dice_ ? &*dice_ : nullptr; }
  /// The same for a decision that a knob makes, unless that is pinned.
  Dice* chaos_over(const Knob* knob) noexcept { return knob != nullptr && knob->is_pinned() ? nullptr : chaos(); }
  const SignalMask& signal_mask() const noexcept { return signal_mask_; }
  Pool& pool() const noexcept { return runtime_.pool; }

  // These take the lock themselves.
  void serve(Worker& worker) override;
  bool inspect() override;
  void mark_backlog() override;
  bool has_backlog() override;
  Urgency urgency() const noexcept override { return Urgency::spun_on; }

 private:
  friend struct Layout;

  /// How long a thread looks for work, or for the end of a wait, before it parks.
  static constexpr std::chrono::microseconds spin_time{50};

  bool work(Lock& lock, Worker& worker, const Statement* only);
  Node* pick(const Node* previous, const Statement* only) const;
  void execute(Lock& lock, Node& node);
  void start_step(Node& node);
  void end_step(Node& node);
  static bool may_carry(const Node& node);
  void carry(Lock& lock, Node& writer, Node& other);
  void hand_on(Lock& lock, Node& writer, const Channel& channel);
  void await_room(Lock& lock, Node& writer, Channel& channel);
  bool spin(Lock& lock, const std::atomic<unsigned>& counter, Time deadline);
  void sleep(Lock& lock, Worker*& sleeper);
  void rouse(Statement& statement) const;
  bool settle() noexcept;
  Topology::Activity activity(bool join_may_grow) const noexcept;
  void abort_all(const std::exception_ptr& failure) noexcept;
  void handle_lack_of_threads(int error) noexcept;

  // graph_lockstep.cpp
  void wake_sources_in_lockstep() const;

  // graph_modes.cpp
  void follow_mode(Statement& statement);
  void set_sequential(Statement& statement, bool is_sequential) noexcept;
  const Statement* sequential_around(const Node& node) const noexcept;
  bool must_wait_its_turn(const Node& node) const noexcept;
  bool has_work_to_offer() const noexcept;
  void excuse_blocked_nodes();

  Runtime& runtime_;
  Topology::Statements statements_;
  IntrusiveList<Node, &Node::links> ready_;
  IntrusiveList<Node, &Node::links> running_;
  std::vector<Node*> watched_;
  std::vector<Node*> tuned_;
  std::vector<Node*> awaiting_demand_;
  SignalMask signal_mask_ = SignalMask::of_this_thread();
  IntrusiveList<Channel, &Channel::links> abandoning_;
  std::vector<std::stop_source> stops_;
  std::optional<Dice> dice_;
  Time started_ = now();
  Time time_ = started_;
  Nanoseconds busy_{};
  std::size_t spinners_ = 0;
  bool requested_ = false;
  std::size_t sequential_statements_ = 0;
  bool seems_brief_;
  bool may_fuse_;

  // What spinning threads watch without the lock.
  alignas(64) std::atomic<unsigned> offers_ = 0;  // there is work for them, or a statement has ended
  std::atomic<unsigned> steps_ = 0;
};

}  // namespace sluice::detail
