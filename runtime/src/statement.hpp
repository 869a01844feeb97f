// One run of a parallel statement: the nodes and channels that it owns.
#pragma once

#include <pthread.h>

#include <exception>
#include <forward_list>
#include <memory>
#include <vector>

#include "contest.hpp"
#include "context.hpp"
#include "environment.hpp"
#include "node.hpp"

namespace sluice::detail {

/// A `??` whose choice holds for the whole run.
struct Commitment {
  Contest* contest;
  std::size_t arm;
  const Channel* input;  // null for a source
  const Channel* output;
  Position start = 0;

  Position elements() const noexcept { return input != nullptr ? input->released() : output->written(); }
};

/// A statement that uses a filter's streams joins that filter's graph, and its outer nodes take the
/// filter's place at the ends of those channels. Any other statement has a graph to itself.
struct Statement {
  Statement(Graph& home, Node* filter) noexcept : graph(home), parent(filter) {}

  /// Whether this statement is `outer` or is nested in it.
  bool is_within(const Statement& outer) const noexcept {
    const Statement* level = this;
    while (level != &outer && level->parent != nullptr) level = &level->parent->statement;
    return level == &outer;
  }

  bool is_in_failure() const noexcept {
    return has_failed || aborted || (parent != nullptr && parent->statement.is_in_failure());
  }

  Graph& graph;
  Node* parent;
  std::vector<std::unique_ptr<Channel>> channels;
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<pthread_t> own_threads;
  const Context* creator = current_context;  // the filter that reached the statement, if any
  const Environment environment;             // of the thread that reached it
  bool hides_senders = false;
  bool is_in_lane = false;  // its nodes belong to the region that its parent is in
  Knob* mode = nullptr;
  std::forward_list<Account> accounts;
  std::forward_list<Contest> contests;
  std::vector<Commitment> commitments;
  Channel* entry = nullptr;  // the parent's input, if the statement reads it
  Channel* exit = nullptr;   // the parent's output, or a channel of void

  // Guarded by the graph's lock.
  bool is_sequential = false;  // its nodes run one at a time, unless one blocks
  std::size_t unfinished = 0;
  std::size_t first_vertex = 0;  // in the topology
  std::exception_ptr failure;
  bool has_failed = false;    // one of its filters has, or one beside the filter that reached it
  bool aborted = false;       // the runtime itself failed: filters that have not started never do
  Worker* sleeper = nullptr;  // the thread that reached the statement, while it is parked
  ListLinks<Statement> links;
};

}  // namespace sluice::detail
