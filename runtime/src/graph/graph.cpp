// Which thread runs which node, and how threads go idle and park.
//
// A node that is woken joins the waker's own queue. The waker most often runs it next, while its input is in the cache.
// If it gets busy with something else, it calls recruit(), which tells the threads that spin, or asks the pool for one.
//
//   working  -- finds no node -->  spinning  -- for 50 µs -->  parked, or back in the pool
//      ^ <------ an offer -----------+                            |
//      +---------------------------- resume(), or a request ------+
//
// recruit() reads the number of spinners after it has queued, and a spinner looks at the queues after it has stopped
// counting, so one sees the other. The last thread to go idle calls settle(), for the waits that no event would end.
#include "graph.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "label.hpp"

namespace sluice::detail {
namespace {

/// A graph that seemed brief and has run this long gets other threads after all.
constexpr std::chrono::microseconds longest_brief_run{200};

/// Where a thread's last filter stood. That may be gone by now, so these are only compared.
struct Trail {
  const Statement* statement = nullptr;
  std::size_t index = 0;
};

}  // namespace

Graph::Graph(Runtime& runtime, bool expected_brief, bool may_fuse)
    : topology(statements_),
      runtime_(runtime),
      may_fuse_(may_fuse),
      seems_brief_(chaos() != nullptr ? chaos()->below(2) == 0 : expected_brief) {}

Graph::Unlocked::Unlocked(Graph& graph, Lock& lock) : lock_(lock) {
  // A lock may be whole only because the graph is serial, which it need not be any more when the caller goes on.
  if (lock.is_whole()) lock.upgrade();
  if (graph.stops_.empty() || !lock.is_whole()) {
    lock_.unlock();
    return;
  }
  std::vector<std::stop_source> stops = std::exchange(graph.stops_, {});
  lock_.unlock();
  for (std::stop_source& stop : stops) stop.request_stop();
}

void Graph::flush_stops(Lock& lock) {
  if (stops_.empty()) return;
  lock.upgrade();
  const Unlocked unlocked(*this, lock);
}

void Graph::stop_later(std::stop_source source) {
  SLUICE_ASSERT(holds_whole_lock());
  if (!source.stop_possible()) return;
  runtime_.heartbeat.touch();
  try {
    stops_.push_back(std::move(source));  // which leaves it as it is if it throws
  } catch (const std::bad_alloc&) {
    source.request_stop();  // better its callbacks with the lock than never
  }
}

void Graph::run(Lock& lock, Statement& statement) {
  SLUICE_ASSERT(holds_whole_lock());
  statements_.push_back(statement);
  topology.invalidate();
  statement.unfinished = statement.nodes.size();
  follow_mode(statement);
  if (statement.parent == nullptr) {
    awake_.fetch_add(1);
    if (statement.mode != nullptr && statement.mode->is_firm()) seems_brief_ = false;
  }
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

  if (statement.is_stopped) stop(statement);

  Worker& worker = *current_worker;
  const bool may_work = may_nest(worker);
  while (statement.unfinished > 0) {
    if (may_work || statement.aborted) work(lock, worker, &statement);
    lock.upgrade();
    if (statement.unfinished == 0) break;
    statement.sleeper = &worker;
    park(lock);
  }

  statement.environment.collect_flags();
  statements_.remove(statement);
  set_sequential(statement, false);
  for (const auto& node : statement.nodes) unwatch(*node);
  for (const Commitment& each : statement.commitments) {
    if (!statement.failure) each.selection->settle(each.arm, std::max<Position>(1, each.elements() - each.start));
  }
  topology.remove(statement);
  if (statements_.empty() && is_requested_) pool().retract(*this);  // for good: a graph runs once
  if (Node* const parent = statement.parent) {
    parent->nested = nullptr;
    for (const auto& node : statement.nodes) parent->busy += node->busy;
    for (Channel* input : parent->inputs()) input->consumer = parent;
    for (Channel* output : parent->outputs()) output->producer = parent;
  }
}

void Graph::abort_all(const std::exception_ptr& failure) noexcept {
  for (Statement& statement : statements_) abort(statement, failure);
}

void Graph::abort(Statement& statement, std::exception_ptr failure) {
  SLUICE_ASSERT(holds_whole_lock());
  if (std::exchange(statement.aborted, true)) return;
  statement.failure = std::move(failure);
  for (const auto& node : statement.nodes) node->cancel();
  unpark(statement);
}

void Graph::stop(Statement& statement) {
  statement.is_stopped = true;
  if (statement.unfinished > 0) abort(statement, std::make_exception_ptr(Stopped()));
}

void Graph::watch(Node& node) noexcept {
  if (!std::exchange(node.is_watched, true)) watched_.push_back(node);
}

void Graph::unwatch(Node& node) noexcept {
  if (std::exchange(node.is_watched, false)) watched_.remove(node);
}

void Graph::serve(Worker& worker) {
  Environment::clear_flags();
  const Stripes::Seat seat(stripes);
  Lock lock(stripes, seat.stripe(), Lock::own_stripe);
  update_time();
  awake_.fetch_add(1);
  is_requested_.exchange(false);
  work(lock, worker, nullptr);
  fall_asleep(lock);
  flush_stops(lock);
  recruit();
}

void Graph::run_on_own_thread(Node& node) {
  const Stripes::Seat seat(stripes);
  Lock lock(stripes, seat.stripe(), Lock::whole);
  update_time();
  awake_.fetch_add(1);
  node.stripe->running.remove(node);
  start_step(node);
  step(lock, node);
  fall_asleep(lock);
  flush_stops(lock);
  go_parallel();
}

/// Runs ready nodes, those of one statement if it is given, until there are none or the token is wanted.
void Graph::work(Lock& lock, Worker& worker, const Statement* only) {
  const auto is_over = [&] { return only != nullptr ? only->unfinished == 0 : statements_.empty(); };
  const auto is_allowed = [&](const Node& node) {
    return (only == nullptr || node.statement.is_within(*only)) && !must_wait_its_turn(node);
  };
  // A thread follows its batch downstream, which keeps it in the cache and the channels short.
  Trail trail;
  const auto is_next = [&](const Node& node) {
    return (node.is_router() || (&node.statement == trail.statement && node.index > trail.index && !node.is_replica)) &&
           is_allowed(node);
  };
  Idleness idleness;
  // A sender keeps the token for a whole time slice. If its readers got only one small batch in turn, they would never
  // catch up.
  constexpr std::chrono::microseconds shortest_turn{1500};
  const Time end_of_turn = recent_time + shortest_turn;
  // A thread of the pool gives this back before it lets go of the lock outside a step. So once the statement has
  // ended, no thread of the runtime can take a signal that the program goes on to block and wait for.
  BorrowedSignalMask mask(signal_mask_);
  while (!is_over()) {
    if (!seems_brief_ && stops_.empty()) lock.downgrade();
    Node* node = lock.own().find_ready(is_next, /*reach=*/4);
    if (node != nullptr) lock.own().dequeue(*node);
    if (node == nullptr) node = lock.take_ready(is_allowed);
    if (node == nullptr) {
      mask.give_back();
      const unsigned endings = endings_;
      if (spin(lock, idleness, [&] { return endings_ != endings; })) continue;
      node = take_before_giving_up(lock, is_allowed);
      if (node == nullptr) break;
    }
    if (only == nullptr) mask.take();
    const bool is_router = node->is_router();
    if (!is_router) trail = {&node->statement, node->index};
    execute(lock, *node);
    const bool is_turn_over =
        recent_time >= end_of_turn ? pool().must_yield_between_steps() : pool().must_yield_within_step();
    if (!is_router && is_turn_over && !worker.is_lent()) return;
    idleness = {};
  }
}

void Graph::execute(Lock& lock, Node& node) {
  start_step(node);
  step(lock, node);
}

void Graph::reserve(Node& node) { start_step(node); }

void Graph::start_step(Node& node) {
  node.state = Node::State::running;
  node.stripe = &Lock::held->own();
  node.stripe->running.push_back(node);
  runtime_.heartbeat.touch();
}

void Graph::step(Lock& lock, Node& node) {
  Worker& worker = *current_worker;
  const int thread_local_users = node.has_trait(uses_thread_locals) ? 1 : 0;
  ++worker.nesting;
  worker.thread_local_users += thread_local_users;
  node.runner = &worker;
  try {
    const Environment::Scope environment(node.statement.environment);
    node.step(lock);
  } catch (...) {  // out of memory
    lock.upgrade();
    abort(node.statement, std::current_exception());
  }
  worker.thread_local_users -= thread_local_users;
  --worker.nesting;
  end_step(lock, node);
}

void Graph::end_step(Lock& lock, Node& node) {
  if (node.holder != nullptr || !awaiting_demand_.empty()) lock.upgrade();
  node.runner = nullptr;
  node.is_excused = node.has_overstayed = false;
  node.stripe->running.remove(node);
  runtime_.heartbeat.touch();
  if (seems_brief_ && age() > longest_brief_run) seems_brief_ = false;
  if (node.holder != nullptr) node.holder->on_end(*node.holder->inputs()[0]);
  if (node.state == Node::State::running) {
    node.state = Node::State::idle;
    wake(node);
  } else {
    SLUICE_ASSERT(lock.is_whole());
    if (--node.statement.unfinished == 0) {
      endings_.fetch_add(1);
      unpark(node.statement);
    }
  }
  wake_sources_in_lockstep();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the queues, through the lock
void Graph::wake(Node& node) {
  SLUICE_ASSERT(Lock::held != nullptr);
  if (!Lock::held->is_whole()) fence();
  if (node.holder != nullptr || !node.is_resting() || !node.can_run()) return;
  if (!node.state.compare_exchange(Node::State::idle, Node::State::ready)) {
    if (node.wait == Node::Wait::input) resume(node);
    return;
  }
  Lock::held->own().enqueue(node);
}

void Graph::finish(Node& node) {
  SLUICE_ASSERT(holds_whole_lock());
  node.state = Node::State::finished;
  node.gauge.close(recent_time);
  for (Channel* side : node.side_outputs) static_cast<Label*>(side->consumer)->detach(*side);
  node.side_outputs.clear();
  topology.note_finished(node);
}

void Graph::hold(Node& node, Node& holder) {
  SLUICE_ASSERT(holds_whole_lock());
  node.holder = &holder;
  if (node.state != Node::State::ready || !node.has_started()) return;
  node.stripe->dequeue(node);
  node.state = Node::State::idle;
}

void Graph::let_go(Node& node) {
  node.holder = nullptr;
  wake(node);
}

void Graph::recruit() {
  if (seems_brief_) return;
  Stripe& own = Lock::held->own();
  if (!own.ready.empty()) own.offers = own.offers + 1;
  fence();
  if (is_requested_ || spinners_ > 0) return;
  const auto may_start = [&](const Node& node) { return !must_wait_its_turn(node); };
  for (const Stripe& stripe : stripes) {
    if (stripes.is_serial ? stripe.find_ready(may_start) == nullptr : stripe.oldest.load() == never) continue;
    if (!is_requested_.exchange(true)) pool().request(shared_from_this());
    return;
  }
}

void Graph::go_parallel() {
  seems_brief_.refresh(false);
  recruit();
}

/// Settles if no other thread is awake. Does not count the caller as awake any longer.
void Graph::fall_asleep(Lock& lock) {
  if (awake_.fetch_sub(1) != 1 || stripes.has_ready()) return;
  if (!watched_.empty() || topology.has_labels() || has_parked_writers_) settle_soon(lock);
}

void Graph::settle_soon(Lock& lock) {
  runtime_.heartbeat.touch();
  if (!settling_pause_.is_over(update_time())) return;
  lock.upgrade();
  settle();
}

bool Graph::begin_spin(Lock& lock, Idleness& idleness) {
  const bool is_first = idleness.deadline == never;
  if (is_first) idleness.deadline = update_time() + idleness.patience;
  if (recent_time >= idleness.deadline || pool().must_yield_when_idle() || current_worker->is_lent()) return false;
  // Work that this thread must not take, or has failed to, needs its token. But at the start, a writer gives
  // the first worker time to arrive and measure the lanes.
  if (idleness.misses > 1 && (idleness.takes_any_node || age() > longest_batch_time || settings().parallelism() == 1))
    return false;
  if (idleness.takes_any_node) {
    spinners_.fetch_add(1);
  } else {
    go_parallel();
  }
  fall_asleep(lock);
  if (stops_.empty()) lock.downgrade();
  return true;
}

void Graph::end_spin(Lock& lock, Idleness& idleness, bool has_news) {
  awake_.fetch_add(1);
  if (idleness.takes_any_node) spinners_.fetch_sub(1);
  update_time();
  idleness.misses = has_news && stripes.has_ready() ? idleness.misses + 1 : 0;
  if (has_news) return;
  idleness.interval = std::min<Nanoseconds>(2 * idleness.interval, spin_time / 2);
  // A filter that waits for the results of its own pushes should not have to wait for the monitor too.
  for (Stripe& stripe : stripes) {
    lock.try_with(stripe, [&] {
      Node* node = stripe.running.back();
      for (int i = 0; node != nullptr && i < 4; ++i, node = node->links.previous) {
        if (node->has_trait(waiting_traits)) flush_outputs(*node, /*is_overdue=*/false);
      }
    });
  }
}

void Graph::prepare_to_park(Lock& lock, Node& node, Node::Wait reason) {
  if (node.holder != nullptr || (reason == Node::Wait::input && !awaiting_demand_.empty())) lock.upgrade();
  if (reason == Node::Wait::room) has_parked_writers_.refresh(true);
  node.wait = reason;
  node.sleeper = current_worker;  // so that it counts as resting
  fence();
  if (node.holder != nullptr) node.holder->on_end(*node.holder->inputs()[0]);
  if (reason == Node::Wait::input) wake_sources_in_lockstep();
}

void Graph::park(Lock& lock) {
  fall_asleep(lock);
  go_parallel();
  runtime_.heartbeat.touch();
  {
    const Unlocked unlocked(*this, lock);
    pool().park(*current_worker);
  }
  awake_.fetch_add(1);
  update_time();
}

void Graph::resume(Node& node) const {
  if (Worker* const sleeper = node.sleeper != nullptr ? node.sleeper.exchange(nullptr) : nullptr)
    pool().unpark(*sleeper);
}

void Graph::unpark(Statement& statement) const {
  if (Worker* const sleeper = std::exchange(statement.sleeper, nullptr)) pool().unpark(*sleeper);
}

}  // namespace sluice::detail
