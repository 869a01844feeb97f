// One run of a parallel statement: the nodes and channels that it owns.
#pragma once

#include <pthread.h>

#include <exception>
#include <forward_list>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "../sched/context.hpp"
#include "../support/environment.hpp"
#include "../telemetry/selection.hpp"
#include "node.hpp"

namespace sluice::detail {

/// Owns an object in a statement's arena.
struct DestroyInPlace {
  template <class T>
  void operator()(T* object) const noexcept {
    object->~T();
  }
};
template <class T>
using InArena = std::unique_ptr<T, DestroyInPlace>;

/// A `??` whose choice holds for the whole run.
struct Commitment {
  Selection* selection;
  std::size_t arm;
  const Channel* input;  // null for a source
  const Channel* output;
  Position start = 0;

  Position elements() const noexcept { return input != nullptr ? input->released() : output->total(); }
};

/// The nodes that read a statement's input and write its output.
struct Ends {
  Node* reader = nullptr;
  Node* writer = nullptr;
};

/// A statement that uses a filter's streams joins that filter's graph, and its outer nodes take the
/// filter's place at the ends of those channels. Any other statement has a graph to itself.
struct Statement {
  /// `memory` is 0 unless the program has stated a budget. A nested statement then draws on that of the one around it.
  Statement(Graph& home, Node* filter, std::size_t memory) noexcept
      : graph(home),
        parent(filter),
        depth(filter != nullptr ? filter->statement.depth + 1 : 0),
        own_budget(memory),
        budget(filter != nullptr && memory == 0 ? filter->statement.budget : own_budget) {}

  /// Makes an object in the statement's own memory.
  template <class T, class... Arguments>
  InArena<T> make(Arguments&&... arguments) {
    return InArena<T>(::new (arena.allocate(sizeof(T), std::max(alignof(T), cache_line)))
                          T(std::forward<Arguments>(arguments)...));
  }

  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    for (const pthread_t thread : own_threads) join_thread(thread);
  }

  /// With the whole lock, since other threads use the parent's channels.
  void connect(const Ends& ends) const noexcept {
    if (entry != nullptr) entry->consumer = ends.reader;
    exit->producer = ends.writer;
  }

  /// Whether this statement is `outer` or is nested in it.
  bool is_within(const Statement& outer) const noexcept {
    const Statement* level = this;
    while (level->depth > outer.depth) level = &level->parent->statement;
    return level == &outer;
  }

  bool is_in_failure() const noexcept {
    return has_failed || aborted || (parent != nullptr && parent->statement.is_in_failure());
  }

  Graph& graph;
  Node* parent;
  std::size_t depth;
  Position last_offer = 0;  // a fingerprint of its channels when their writers were last told of room
  Budget own_budget;
  Budget& budget;
  std::optional<LatencyGoal> own_goal;
  LatencyGoal* goal = parent != nullptr ? parent->statement.goal : nullptr;
  std::pmr::monotonic_buffer_resource arena{8192, std::pmr::new_delete_resource()};
  std::vector<std::shared_ptr<void>> attachments;  // whatever else the nodes refer to
  std::vector<InArena<NumberQueue>> mark_queues;
  std::vector<InArena<Channel>> channels;
  std::vector<InArena<Node>> nodes;
  std::forward_list<Branch> branches;
  std::vector<pthread_t> own_threads;
  const Context* creator = current_context;  // the filter that reached the statement, if any
  const Environment environment;             // of the thread that reached it
  std::vector<const TeleportState*> labels;
  bool hides_senders = false;
  bool is_stoppable = false;  // it, or one around it, has a `[[sluice::stop]]`
  bool is_in_lane = false;    // its nodes belong to the region that its parent is in
  Knob* mode = nullptr;
  std::forward_list<Account> accounts;
  std::forward_list<Selection> selections;
  std::vector<Commitment> commitments;
  Channel* entry = nullptr;  // the parent's input, if the statement reads it
  Channel* exit = nullptr;   // the parent's output, or a channel of void

  // Changed only under the whole of the graph's lock.
  bool is_sequential = false;  // its nodes run one at a time, unless one blocks
  std::size_t unfinished = 0;
  std::size_t first_vertex = 0;  // in the topology
  std::exception_ptr failure;
  bool has_failed = false;       // one of its filters has, or one beside the filter that reached it
  bool aborted = false;          // the runtime itself failed: filters that have not started never do
  bool is_stopped = false;       // its token is requested
  bool follows_failure = false;  // it is cancelled if a failure cancels its creator
  Worker* sleeper = nullptr;     // the thread that reached the statement, while it is parked
  ListLinks<Statement> links;
};

}  // namespace sluice::detail
