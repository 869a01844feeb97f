// Which thread runs which node.
#include "graph.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "synchronized.hpp"

namespace sluice::detail {
namespace {

/// A graph that seemed brief and has run this long gets other threads after all.
constexpr std::chrono::microseconds longest_brief_run{200};

constexpr int deepest_nesting = 64;

// With no thread to be had, ready work first goes back to the threads that reached the statements, and
// after a second without progress they fail.
constexpr Tick ticks_before_rousing = 5;
constexpr Tick ticks_before_failing = 1000;

/// Whether this thread can run other filters without their noticing what lies beneath them.
bool may_nest(const Worker& worker) {
  return !worker.is_pinned && synchronized_depth == 0 && worker.nesting < deepest_nesting &&
         std::uncaught_exceptions() == 0 && !std::current_exception() && has_stack_room();
}

/// Whether pushes fail. The output of an aborted statement may be that of a filter that goes on.
bool is_refused(const Channel& channel) { return channel.abandoned || channel.producer->statement.aborted; }

/// The ready node that stands between a full channel and room in it.
Node* find_obstacle(const Channel& channel) {
  Node* node = channel.consumer;
  while (node != nullptr && node->state == Node::State::idle) node = node->obstacle();
  return node != nullptr && node->state == Node::State::ready ? node : nullptr;
}

}  // namespace

Graph::Graph(Runtime& runtime, bool expected_brief, bool may_fuse)
    : topology(statements_), runtime_(runtime), seems_brief_(expected_brief), may_fuse_(may_fuse) {
  if (settings().is_chaotic()) seems_brief_ = dice_.emplace(runtime.next_seed()).roll(2) == 0;
}

Graph::Unlocked::Unlocked(Graph& graph, Lock& lock) : lock_(lock) {
  std::vector<std::stop_source> stops = std::exchange(graph.stops_, {});
  lock_.unlock();
  for (std::stop_source& stop : stops) stop.request_stop();
}

void Graph::flush_stops(Lock& lock) {
  if (!stops_.empty()) const Unlocked unlocked(*this, lock);
}

void Graph::stop_later(std::stop_source source) {
  if (!source.stop_possible()) return;
  try {
    stops_.push_back(std::move(source));  // which leaves it as it is if it throws
  } catch (const std::bad_alloc&) {
    source.request_stop();  // better its callbacks with the lock than never
  }
}

void Graph::run(Lock& lock, Statement& statement) {
  statements_.push_back(statement);
  topology.invalidate();
  statement.unfinished = statement.nodes.size();
  follow_mode(statement);
  if (statement.parent == nullptr && statement.mode != nullptr && statement.mode->is_firm()) seems_brief_ = false;
  for (Commitment& each : statement.commitments) each.start = each.elements();
  try {
    // Sources come last, so that a thread on its own finds the prologues done when it first pushes.
    for (const bool sources : {false, true}) {
      for (const auto& node : statement.nodes) {
        if (node->inputs().empty() == sources) node->launch();
      }
    }
  } catch (...) {
    abort(statement, std::current_exception());
  }

  Worker& worker = *current_worker;
  const bool may_work = may_nest(worker);
  while (statement.unfinished > 0) {
    if (may_work || statement.aborted) work(lock, worker, &statement);
    if (statement.unfinished > 0) sleep(lock, statement.sleeper);
  }

  statement.environment.collect_flags();
  statements_.remove(statement);
  set_sequential(statement, false);
  for (std::vector<Node*>* list : {&watched_, &tuned_})
    std::erase_if(*list, [&](const Node* node) { return &node->statement == &statement; });
  for (const Commitment& each : statement.commitments) {
    if (!statement.failure) each.contest->settle(each.arm, std::max<Position>(1, each.elements() - each.start));
  }
  topology.remove(statement);
  if (Node* const parent = statement.parent) {
    parent->nested = nullptr;
    for (Channel* input : parent->inputs()) input->consumer = parent;
    for (Channel* output : parent->outputs()) output->producer = parent;
  }
}

void Graph::abort_all(const std::exception_ptr& failure) noexcept {
  for (Statement& statement : statements_) abort(statement, failure);
}

void Graph::abort(Statement& statement, std::exception_ptr failure) {
  if (std::exchange(statement.aborted, true)) return;
  statement.failure = std::move(failure);
  for (const auto& node : statement.nodes) node->cancel();
  rouse(statement);
}

void Graph::serve(Worker& worker) {
  Environment::clear_flags();
  Lock lock(mutex);
  requested_ = false;
  if (!work(lock, worker, nullptr)) recruit();
  flush_stops(lock);
}

/// Runs ready nodes, those of one statement if it is given. Returns false if it stopped to give up the token.
bool Graph::work(Lock& lock, Worker& worker, const Statement* only) {
  const auto is_over = [&] { return only != nullptr ? only->unfinished == 0 : statements_.empty(); };
  const Node* previous = nullptr;
  std::optional<Time> deadline;
  // A thread of the pool gives this back before it lets go of the lock outside a step. So once the statement has
  // ended, no thread of the runtime can take a signal that the program goes on to block and wait for.
  BorrowedSignalMask mask(signal_mask_);
  while (!is_over()) {
    Node* node = pick(std::exchange(previous, nullptr), only);
    if (node == nullptr && !deadline) {
      settle();
      node = pick(nullptr, only);
    }
    if (node != nullptr) {
      if (only == nullptr) mask.take();
      execute(lock, *node);
      if (pool().wants_token() && !worker.is_lent() && !node->is_mover()) return false;
      previous = node;
      deadline.reset();
    } else {
      if (!ready_.empty() || pool().wants_token() || worker.is_lent()) break;
      if (!deadline) deadline = now() + spin_time;
      mask.give_back();
      ++spinners_;
      const bool in_time = spin(lock, offers_, *deadline);
      --spinners_;
      if (!in_time && ready_.empty()) break;
    }
  }
  return true;
}

/// A thread follows its batch downstream, which keeps it in the cache and the channels short.
Node* Graph::pick(const Node* previous, const Statement* only) const {
  const auto is_allowed = [&](const Node& node) {
    return (only == nullptr || node.statement.is_within(*only)) && !must_wait_its_turn(node);
  };
  Node* const next = previous != nullptr ? previous->follower(/*is_above_writer=*/false) : nullptr;
  if (next != nullptr && next->state == Node::State::ready && is_allowed(*next)) return next;
  constexpr int farthest = 32;  // beyond this, leave the search to a worker that takes anything
  int distance = 0;
  for (Node& node : ready_) {
    if (is_allowed(node)) return &node;
    if (++distance == farthest && only != nullptr) break;
  }
  return nullptr;
}

void Graph::execute(Lock& lock, Node& node) {
  ready_.remove(node);
  start_step(node);
  step_on_own_thread(lock, node);
}

void Graph::reserve(Node& node) { start_step(node); }

void Graph::start_step(Node& node) {
  node.state = Node::State::running;
  running_.push_back(node);
  runtime_.heartbeat.touch();
}

void Graph::step_on_own_thread(Lock& lock, Node& node) {
  Worker& worker = *current_worker;
  ++worker.nesting;
  worker.thread_local_users += node.uses_thread_locals ? 1 : 0;
  node.runner = &worker;
  try {
    const Environment::Scope environment(node.statement.environment);
    node.step(lock);
  } catch (...) {  // out of memory, or a copy or move that threw between channels
    abort(node.statement, std::current_exception());
  }
  node.runner = nullptr;
  node.is_excused = node.has_overstayed = false;
  worker.thread_local_users -= node.uses_thread_locals ? 1 : 0;
  --worker.nesting;
  end_step(node);
}

void Graph::end_step(Node& node) {
  running_.remove(node);
  steps_.store(steps_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  runtime_.heartbeat.touch();
  if (seems_brief_ && time_ - started_ > longest_brief_run) seems_brief_ = false;
  if (node.holder != nullptr) node.holder->on_input(*node.holder->inputs()[0]);
  if (node.state == Node::State::running) {
    node.state = Node::State::idle;
    wake(node);
  } else if (--node.statement.unfinished == 0) {
    offers_.fetch_add(1, std::memory_order_relaxed);
    rouse(node.statement);
  }
  wake_sources_in_lockstep();
}

void Graph::wake(Node& node) {
  if (node.holder != nullptr || !node.is_resting() || !node.can_run()) return;
  if (node.state == Node::State::running) return resume(node);
  node.state = Node::State::ready;
  node.ready_since = runtime_.heartbeat.tick();
  if (node.is_mover()) {
    ready_.push_front(node);
  } else {
    ready_.push_back(node);
  }
}

void Graph::finish(Node& node) {
  node.state = Node::State::finished;
  node.gauge.close(time_);
  topology.note_finished(node);
}

void Graph::hold(Node& node, Node& holder) {
  node.holder = &holder;
  if (node.state != Node::State::ready || !node.has_started()) return;
  ready_.remove(node);
  node.state = Node::State::idle;
}

void Graph::let_go(Node& node) {
  node.holder = nullptr;
  wake(node);
}

void Graph::recruit() {
  if (seems_brief_ || !has_work_to_offer()) return;
  if (spinners_ > 0) {
    offers_.fetch_add(1, std::memory_order_relaxed);
  } else if (!std::exchange(requested_, true)) {
    pool().request(shared_from_this());
  }
}

void Graph::go_parallel() {
  seems_brief_ = false;
  recruit();
}

void Graph::rouse(Statement& statement) const {
  if (Worker* const sleeper = std::exchange(statement.sleeper, nullptr)) pool().resume(*sleeper);
}

/// Waits without the lock until `counter` changes. Returns false once the deadline has passed.
bool Graph::spin(Lock& lock, const std::atomic<unsigned>& counter, Time deadline) {
  const unsigned seen = counter.load(std::memory_order_relaxed);
  const Unlocked unlocked(*this, lock);
  spin_until(deadline, [&] { return counter.load(std::memory_order_relaxed) != seen || pool().wants_token(); });
  return now() < deadline && !pool().wants_token();
}

void Graph::sleep(Lock& lock, Worker*& sleeper) {
  Worker& worker = *current_worker;
  sleeper = &worker;
  if (ready_.empty()) settle();
  go_parallel();
  runtime_.heartbeat.touch();
  const Unlocked unlocked(*this, lock);
  pool().sleep(worker);
}

void Graph::suspend(Lock& lock, Node& node, Node::Wait reason) {
  node.wait = reason;
  if (node.holder != nullptr) node.holder->on_input(*node.holder->inputs()[0]);
  node.sleeper = current_worker;  // so that it counts as resting
  if (reason == Node::Wait::input) wake_sources_in_lockstep();
  sleep(lock, node.sleeper);
  node.wait = Node::Wait::nothing;
}

void Graph::resume(Node& node) const {
  Worker* const sleeper = std::exchange(node.sleeper, nullptr);
  if (sleeper == nullptr) return;
  node.wait = Node::Wait::nothing;
  pool().resume(*sleeper);
}

bool Graph::overflow(Lock& lock, Channel& channel) {
  const bool spilled = channel.has_spilled();
  Node& writer = *channel.producer;
  if (is_refused(channel) || spilled) {
    if (char* const element = channel.retract()) {
      const Unlocked unlocked(*this, lock);
      channel.destroy({element, 1});
    }
  }
  channel.poke();  // stays so if there is no memory for a slot
  channel.ensure_slot();
  if (is_refused(channel)) return false;
  if (spilled) throw std::bad_alloc();

  const Time entered = update_time();
  writer.gauge.stop(entered, channel.written());
  writer.is_excused = false;
  writer.was_lent = writer.was_lent || current_worker->is_lent();
  runtime_.heartbeat.touch();
  channel.note_burst(entered, chaos());
  announce(channel);
  const unsigned steps_before = steps_.load(std::memory_order_relaxed);
  hand_on(lock, writer, channel);
  await_room(lock, writer, channel);
  recruit();

  Worker& worker = *current_worker;
  // A step that ends soon passes the token on with no change of thread, which could leave a core idle for a while.
  if (pool().insists_on_token() && !worker.is_lent() && std::exchange(writer.has_overstayed, true)) {
    writer.has_overstayed = false;
    const Unlocked unlocked(*this, lock);
    pool().yield(worker);
  }
  if (steps_.load(std::memory_order_relaxed) != steps_before) {
    writer.stalled += update_time() - entered;
    channel.restart_burst(time_);
  }
  flush_stops(lock);
  writer.gauge.start(time_, channel.written());
  if (is_refused(channel)) return false;
  arm(channel);
  return true;
}

/// Fusion: the writer's thread runs the cheap nodes that follow, while the elements are in its cache.
void Graph::hand_on(Lock& lock, Node& writer, const Channel& channel) {
  for (Node* node = channel.consumer; node != nullptr && node->state == Node::State::ready;) {
    if (node->weight() != Node::Weight::cheap || !may_carry(*node)) return;
    carry(lock, writer, *node);
    node = node->follower(/*is_above_writer=*/true);
  }
}

/// A writer runs only nodes that it would have to wait for anyway. So if one of them blocks, the writer
/// beneath it has lost nothing.
void Graph::await_room(Lock& lock, Node& writer, Channel& channel) {
  std::optional<Time> deadline;
  while (!is_refused(channel) && channel.is_overfull()) {
    if (channel.consumer->waits_elsewhere(channel) && channel.can_stretch()) {
      channel.stretch();
      continue;
    }
    Node* const obstacle = find_obstacle(channel);
    const Node::Weight most = sequential_around(writer) != nullptr ? Node::Weight::slow : Node::Weight::light;
    if (obstacle != nullptr && obstacle->weight() <= most && may_carry(*obstacle)) {
      carry(lock, writer, *obstacle);
      deadline.reset();
      continue;
    }
    if (!deadline) deadline = now() + spin_time;
    if (ready_.empty() && spin(lock, steps_, *deadline)) continue;
    if (!is_refused(channel) && channel.is_overfull()) suspend(lock, writer, Node::Wait::room);
  }
}

/// A filter beneath may be in the middle of using a thread_local, which the node must not overwrite.
bool Graph::may_carry(const Node& node) {
  const Worker& worker = *current_worker;
  return (!node.uses_thread_locals || worker.thread_local_users == 0) && may_nest(worker);
}

void Graph::carry(Lock& lock, Node& writer, Node& other) {
  writer.carrying = &other;
  execute(lock, other);
  writer.carrying = nullptr;
}

/// Ends the waits that no event on a channel would end. Runs when a thread finds no work, and on each tick.
bool Graph::settle() noexcept {
  bool needs_tick = false;
  try {
    for (Node* node : watched_) {
      if (node->state == Node::State::idle && !node->statement.aborted) needs_tick = node->unstick() || needs_tick;
    }
    for (Node& node : running_) {
      if (node.wait == Node::Wait::room && !node.outputs()[0]->is_overfull()) resume(node);
    }
    if (topology.has_labels()) needs_tick = topology.settle(activity(/*join_may_grow=*/needs_tick)) || needs_tick;
  } catch (const std::bad_alloc&) {
    abort_all(std::current_exception());
  }
  return needs_tick;
}

Topology::Activity Graph::activity(bool join_may_grow) const noexcept {
  if (!ready_.empty()) return Topology::Activity::backlog;
  for (const Node& node : running_) {
    if (node.is_executing()) return Topology::Activity::running;
  }
  return join_may_grow ? Topology::Activity::running : Topology::Activity::stuck;
}

bool Graph::inspect() {
  Lock lock(mutex);
  bool needs_tick = false;
  const Time time = now();
  for (Node& node : running_) {
    node.gauge.catch_up(time);
    if (node.is_mover() || node.outputs()[0]->producer != &node) continue;
    // A push that raced with the poke is announced on the next tick.
    needs_tick = node.outputs()[0]->poke() || needs_tick;
    announce(*node.outputs()[0]);
    node.hurry();
  }
  for (Statement& statement : statements_) follow_mode(statement);
  excuse_blocked_nodes();
  for (Node* node : tuned_) needs_tick = node->retune() || needs_tick;
  needs_tick = settle() || needs_tick;
  if (!ready_.empty() && time - started_ > longest_brief_run) go_parallel();
  if (const int error = pool().start_error()) handle_lack_of_threads(error);
  return needs_tick || !ready_.empty();
}

void Graph::mark_backlog() {
  const Lock lock(mutex);
  for (const Statement& statement : statements_) {
    for (const auto& channel : statement.channels) channel->backlog_end = channel->written();
  }
}

bool Graph::has_backlog() {
  const Lock lock(mutex);
  for (const Statement& statement : statements_) {
    const auto holds_some = [](const auto& channel) { return channel->released() < channel->backlog_end; };
    if (std::ranges::any_of(statement.channels, holds_some)) return true;
  }
  return false;
}

void Graph::handle_lack_of_threads(int error) noexcept {
  Tick longest_wait = 0;
  for (const Node& node : ready_) longest_wait = std::max(longest_wait, runtime_.heartbeat.tick() - node.ready_since);
  if (longest_wait < ticks_before_rousing) return;
  for (Statement& statement : statements_) rouse(statement);
  if (longest_wait < ticks_before_failing) return;
  try {
    throw thread_error(error);
  } catch (const std::exception&) {  // that error, or no memory for its text
    abort_all(std::current_exception());
  }
}

}  // namespace sluice::detail
