// Where generated code enters the scheduler.
#include <sluice/detail/abi.hpp>

#include <cerrno>
#include <vector>

#include "builder.hpp"
#include "filter_node.hpp"
#include "tasks.hpp"

namespace sluice::detail {
namespace {

/// A statement with less work than this is over before another thread could join in.
constexpr Nanoseconds brief_statement_time = std::chrono::microseconds(50);

/// Whether a plan needs no graph.
bool has_only_tasks(const Plan& plan) {
  if (plan.kind != Plan::Kind::alternatives && plan.kind != Plan::Kind::branches) return is_plain_task(plan);
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (plan.kind == Plan::Kind::branches ? !is_plain_task(*operand) : !has_only_tasks(*operand)) return false;
  }
  return true;
}

void run_planned_tasks(const Plan& plan, Site* site) {
  if (plan.kind == Plan::Kind::alternatives) {
    StatementRecord* const record = Session::record_of(site);
    StageRecord* const stage = record != nullptr ? record->find(plan.stage) : nullptr;
    if (stage != nullptr) stage->alternative->note_use(/*looks_again=*/false);
    Contest contest(stage, count_operands(plan));
    const std::size_t arm = choose_once(contest);
    const Time started = now();
    run_planned_tasks(operand_at(plan, arm), site);
    return contest.settle_run(arm, now() - started);
  }
  std::vector<Task> tasks;
  std::vector<int> stages;
  const bool is_one = plan.kind == Plan::Kind::call;
  for (const Plan* call = is_one ? &plan : plan.first; call != nullptr; call = is_one ? nullptr : call->next) {
    tasks.push_back({call->recipe, call->start});
    stages.push_back(call->stage);
  }
  run_tasks(tasks, site, stages.data());
}

/// Cancels a statement if the filter whose body holds it is cancelled because of a failure. Otherwise an
/// endless one would keep that failure from ever being rethrown.
class FailureRelay {
 public:
  FailureRelay(Cancellation& holder, Statement& statement) : callback_(holder.token(), Relay{holder, statement}) {}

 private:
  struct Relay {
    Cancellation& holder;
    Statement& statement;

    void operator()() const noexcept {
      if (!holder.is_due_to_failure()) return;
      Graph& graph = statement.graph;
      Lock lock(graph.mutex);
      statement.has_failed = true;
      if (statement.unfinished == 0) return;  // it is over, or will see the flag when it starts
      graph.abandon(*statement.exit);
      graph.go_parallel();
      graph.flush_stops(lock);
    }
  };

  std::stop_callback<Relay> callback_;
};

void run_graph(const Options& options, const Plan& plan, bool is_in_body) {
  Runtime& runtime = Runtime::get();
  Site unnamed;
  Site& site = options.site != nullptr ? *options.site : unnamed;
  const std::atomic_ref<bool> was_brief(site.was_brief);
  const bool expected_brief = was_brief.load(std::memory_order_relaxed);
  const auto graph = std::make_shared<Graph>(runtime, expected_brief, site.may_fuse);

  Statement statement(*graph, nullptr);
  const Launch launch(statement, options, plan, nullptr, nullptr);
  const Pool::Membership membership(runtime.pool);
  std::optional<FailureRelay> relay;
  if (is_in_body) relay.emplace(*current_context->cancellation, statement);
  runtime.watch(*graph);
  Lock lock(graph->mutex);
  launch.connect();
  if (!statement.has_failed) graph->run(lock, statement);
  const bool is_brief = graph->busy_time() < brief_statement_time;
  lock.unlock();
  runtime.unwatch(*graph);

  if (is_brief != expected_brief) was_brief.store(is_brief, std::memory_order_relaxed);
  if (current_context == nullptr) Runtime::note_outermost_end();
  if (statement.failure) std::rethrow_exception(statement.failure);
}

}  // namespace

bool run_plan(const Options& options, const Plan& plan, Instance* parent) {
  if (plan.input != nullptr || plan.output != nullptr) return parent->node->run_nested(options, plan);
  if (has_only_tasks(plan)) {
    run_planned_tasks(plan, options.site);
  } else {
    run_graph(options, plan, /*is_in_body=*/parent != nullptr);
  }
  return goes_on(parent);
}

bool goes_on(const Instance* parent) noexcept {
  return parent == nullptr || !current_context->cancellation->is_due_to_failure();
}

bool run_source(Recipe& recipe, Start start, Instance& parent) {
  Instance instance;
  instance.outlet = parent.outlet;
  instance.node = parent.node;
  Context context = parent.node->context();
  context.instance = &instance;
  context.outer = current_context;
  context.replica_index = 0;
  context.replica_count = 1;
  const ContextScope scope(context);
  start(recipe, instance);
  return !parent.node->is_cancelled();
}

bool Lockstep::await_demand() {
  // A chain that is a whole statement has no node, and its pushes are calls of the next action.
  FilterNode* const node = current_context->instance->node;
  is_needed_ = node != nullptr;
  if (node != nullptr) {
    Lock lock(node->graph.mutex);
    is_needed_ = node->graph.await_demand(lock, *node);
  }
  return !cancelled();
}

bool overflow(Outlet& outlet) {
  if (const ElementType* const type = outlet.refused) {
    outlet.cursor -= type->size;
    if (type->destroy != nullptr) type->destroy(outlet.cursor);
    return false;
  }
  auto& channel = static_cast<Channel&>(outlet);
  Graph& graph = *channel.graph;
  // A lambda that pushes may have been called on a thread of the program's own.
  std::optional<Pool::Membership> membership;
  if (current_worker == nullptr) membership.emplace(graph.pool());
  // The scheduler's system calls, and the filters that it runs on this thread, must not show in errno.
  const int own_errno = errno;
  Lock lock(graph.mutex);
  const bool is_wanted = graph.overflow(lock, channel);
  lock.unlock();
  errno = own_errno;
  return is_wanted;
}

}  // namespace sluice::detail
