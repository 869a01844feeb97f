// The scheduler of one connected graph. Its lock (stripes.hpp) is never held while the program's code runs.
//
//   graph.cpp           which thread runs which node, and how threads go idle and park
//   graph_pushes.cpp    the slow path of a push: fusion, back-pressure and the budget
//   graph_events.cpp    how a change in a channel reaches the nodes at its ends
//   graph_monitor.cpp   what no event would bring about
//   graph_lockstep.cpp  sources that must not read ahead
//   graph_modes.cpp     sequential statements
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "../sched/runtime.hpp"
#include "../support/invariant.hpp"
#include "pause.hpp"
#include "statement.hpp"
#include "stripes.hpp"
#include "topology.hpp"

namespace sluice::detail {

class Graph final : public Job, public Watched, public std::enable_shared_from_this<Graph> {
 public:
  /// A graph that is `expected_brief` stays on the thread that reached it until it turns out not to be.
  Graph(Runtime& runtime, bool expected_brief, bool may_fuse);

  Stripes stripes;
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

  // With one stripe of the lock.
  void wake(Node& node);
  /// Parks the thread in a node's step, unless `must_wait` turns false first.
  template <class Condition>
  void suspend(Lock& lock, Node& node, Node::Wait reason, const Condition& must_wait) {
    prepare_to_park(lock, node, reason);
    if (must_wait() || node.sleeper.exchange(nullptr) == nullptr) park(lock);
    node.wait = Node::Wait::nothing;
  }
  void resume(Node& node) const;
  /// Asks for another thread if there is ready work. Called before this one gets busy for long.
  void recruit();
  /// The same, even if the graph was expected to be brief.
  void go_parallel();
  void flush_stops(Lock& lock);
  /// The producer has published elements or marks. The consumer may leave them until this is called.
  static void announce(Channel& channel);
  /// The consumer has released some.
  void note_taken(Channel& channel);
  /// Lets pushes take the fast path, which the monitor then has to watch.
  void arm(Channel& channel);
  /// The slow path of a push.
  bool overflow(Lock& lock, Channel& channel);

  // With the whole lock.
  /// Starts the statement's nodes, and works on them until all have finished.
  void run(Lock& lock, Statement& statement);
  /// Fails the statement at once, for a fault that does not travel down a stream.
  void abort(Statement& statement, std::exception_ptr failure);
  /// Aborts it with Stopped, now or as soon as it runs.
  void stop(Statement& statement);
  void finish(Node& node);
  /// Keeps a node from running, until let_go().
  static void hold(Node& node, Node& holder);
  void let_go(Node& node);
  /// Marks a node as running before the thread that will call run_on_own_thread() exists.
  void reserve(Node& node);
  /// Has resolve_stall() and on_tick() called.
  void watch(Node& node) noexcept;
  void unwatch(Node& node) noexcept;
  /// Stopping a token runs the program's callbacks, so it waits until a worker next gives up the lock.
  void stop_later(std::stop_source source);
  static void close(Channel& channel, std::exception_ptr failure);
  static void halt(Channel& channel, Halt halt);
  void abandon(Channel& channel);
  /// Destroys what waits in a channel, for its consumer.
  void discard(Lock& lock, Channel& channel);
  /// Destroys the element that the writer has just pushed, if the reader has not seen it. Returns whether it did.
  bool retract(Lock& lock, Channel& channel);
  /// Before a source takes an element that it cannot put back: waits until the filters that follow it are certain to
  /// want one, or it is cancelled. Returns false if none of them can leave, so that there is no need to call it again.
  bool await_demand(Lock& lock, Node& source);
  /// Looks at the waits that no event would end: now, or if that was only just done, at the next review.
  void settle_soon(Lock& lock);
  /// A filter has ended with a failure, which travels through teleports as well as down its own branch.
  void report_failure(Node& filter, const std::exception_ptr& failure);

  // With or without the lock.
  Nanoseconds age() const noexcept { return recent_time - started_; }
  bool seems_brief() const noexcept { return seems_brief_; }
  bool may_fuse() const noexcept { return may_fuse_; }
  const SignalMask& signal_mask() const noexcept { return signal_mask_; }
  Pool& pool() const noexcept { return runtime_.pool; }
  Urgency urgency() const noexcept override { return is_starving_ ? Urgency::spun_on : Urgency::flowing; }

  // These take the lock themselves.
  /// Runs an event under the whole lock, for any thread that does not hold it.
  template <class Event>
  void from_outside(const Event& event) {
    Lock lock(stripes, stripes.first(), Lock::whole);
    update_time();
    event();
    runtime_.heartbeat.touch();
    if (stripes.has_ready()) go_parallel();
    flush_stops(lock);
  }
  /// From now on nothing behind `dropper` runs on a stack from before it, where a slow action would hold up the source.
  void decouple_at(Node& dropper);
  bool has_droppers() const noexcept { return has_droppers_; }
  void run_on_own_thread(Node& node);
  void serve(Worker& worker) override;
  bool inspect(Time time) override;
  void mark_backlog() override;
  bool has_backlog() override;

 private:
  friend struct Layout;

  /// A thread's time without work.
  struct Idleness {
    bool takes_any_node = true;
    Nanoseconds patience = spin_time;
    Time deadline = never;
    Nanoseconds interval = std::chrono::microseconds(2);  // until it next looks round
    int misses = 0;                                       // times in a row that it has seen ready nodes
  };

  // graph.cpp
  void work(Lock& lock, Worker& worker, const Statement* only);
  void execute(Lock& lock, Node& node);
  void start_step(Node& node);
  void step(Lock& lock, Node& node);
  void end_step(Lock& lock, Node& node);
  /// Waits a little without the lock, for an offer of work or until `is_over`. Returns false if it is time to park.
  template <class Condition>
  bool spin(Lock& lock, Idleness& idleness, const Condition& is_over) {
    const unsigned seen = stripes.offers();
    if (!begin_spin(lock, idleness)) return false;
    const bool has_settled_some = idleness.takes_any_node && idleness.misses == 0 && !lock.own().ready.empty();
    bool has_news = has_settled_some || stripes.oldest() < recent_time - idleness.interval;
    // A writer may be unable to run what is ready, and must then let others at its stripe.
    if (!has_news || !idleness.takes_any_node) {
      const Unlocked unlocked(*this, lock);
      has_news |= spin_until(recent_time + idleness.interval,
                             [&] { return stripes.offers() != seen || is_over() || pool().must_yield_when_idle(); });
    }
    end_spin(lock, idleness, has_news);
    return true;
  }
  /// A ready node may lie behind the stripe of a thread that has lost its core, perhaps to this one. If this one gave
  /// up, it would be asked back at once, again and again. So it sleeps until it has all the stripes.
  template <class Predicate>
  Node* take_before_giving_up(Lock& lock, const Predicate& is_wanted) {
    if (lock.is_whole() || !stripes.has_ready()) return nullptr;
    lock.upgrade();
    Node* const node = lock.take_ready(is_wanted);
    if (node != nullptr && !seems_brief_ && stops_.empty()) lock.downgrade();
    return node;
  }
  bool begin_spin(Lock& lock, Idleness& idleness);
  void end_spin(Lock& lock, Idleness& idleness, bool has_news);
  void fall_asleep(Lock& lock);
  void prepare_to_park(Lock& lock, Node& node, Node::Wait reason);
  void park(Lock& lock);
  void unpark(Statement& statement) const;
  void abort_all(const std::exception_ptr& failure) noexcept;

  // graph_pushes.cpp
  static bool may_nest(const Worker& worker);
  static bool may_run_inline(const Node& node);
  void run_inline(Lock& lock, Node& writer, Node& guest);
  void hand_on(Lock& lock, Node& writer, Channel& channel);
  bool is_fit_to_wait_with(const Node& writer, const Node& guest) const;
  Idleness idleness_of(const Node& writer) const noexcept;
  void await_room(Lock& lock, Node& writer, Channel& channel);
  bool must_await_memory(Node& writer);
  void await_memory(Lock& lock, Node& writer, Channel& channel);

  // graph_monitor.cpp
  static bool flush_outputs(Node& node, bool is_overdue);
  bool settle() noexcept;
  bool review(Time time);
  Topology::Activity activity(bool buffer_may_grow) const noexcept;
  void handle_lack_of_threads(int error, Time time) noexcept;

  // graph_lockstep.cpp
  void wake_sources_in_lockstep() const;

  // graph_modes.cpp
  void follow_mode(Statement& statement);
  void set_sequential(Statement& statement, bool is_sequential) noexcept;
  const Statement* sequential_around(const Node& node) const noexcept;
  bool must_wait_its_turn(const Node& node) const noexcept;
  void excuse_blocked_nodes(Time time);

  Runtime& runtime_;
  const SignalMask signal_mask_ = SignalMask::of_this_thread();
  const Time started_ = update_time();
  const bool may_fuse_;

  // Changed only under the whole lock.
  Topology::Statements statements_;
  IntrusiveList<Node, &Node::watch_links> watched_;
  std::vector<Node*> awaiting_demand_;
  std::vector<Node*> awaiting_memory_;
  IntrusiveList<Channel, &Channel::links> abandoning_;
  std::vector<std::stop_source> stops_;
  std::size_t sequential_statements_ = 0;
  Pause settling_pause_{4};
  Atomic<bool> has_droppers_ = false;
  Atomic<unsigned> endings_ = 0;  // of statements

  // The monitor's own.
  Pause inspection_pause_{16};
  Pause review_pause_{200};
  Time last_review_ = started_;

  // These change when a thread comes, goes or is idle, and not with each batch.
  alignas(cache_line) Atomic<int> awake_ = 0;  // threads that neither spin nor are parked
  Atomic<int> spinners_ = 0;
  Atomic<bool> is_requested_ = false;
  Atomic<bool> is_starving_ = false;  // a ready node has waited for long
  Atomic<bool> has_parked_writers_ = false;
  Atomic<bool> seems_brief_;
};

}  // namespace sluice::detail
