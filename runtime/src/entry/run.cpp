// Where generated code enters the scheduler.
#include <sluice/detail/abi.hpp>

#include <vector>

#include "../graph/stop.hpp"
#include "../nodes/filter_node.hpp"
#include "../nodes/host.hpp"
#include "../nodes/teleport_merge.hpp"
#include "../sched/tasks.hpp"
#include "builder.hpp"
#include "hosted.hpp"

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
    Selection selection(stage, count_operands(plan));
    const std::size_t arm = selection.choose(chaos());
    const Time started = now();
    run_planned_tasks(operand_at(plan, arm), site);
    return selection.settle_run(arm, now() - started);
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

void run_graph(const Options& options, const Plan& plan, bool is_in_body) {
  Runtime& runtime = Runtime::get();
  Site unnamed;
  Site& site = options.site != nullptr ? *options.site : unnamed;
  const std::atomic_ref<bool> was_brief(site.was_brief);
  const bool expected_brief = was_brief.load(std::memory_order_relaxed);
  const auto graph = std::make_shared<Graph>(runtime, expected_brief, site.may_fuse);

  Statement statement(*graph, nullptr, options.memory);
  statement.follows_failure = is_in_body;
  const Ends ends = build_statement(statement, options, plan, nullptr, nullptr);
  if (is_in_body && current_context->cancellation->is_due_to_failure()) return;
  const Pool::Membership membership(runtime.pool);
  runtime.require_monitor();
  runtime.watch(*graph);
  {
    const StopListener listener(options, statement);
    const Stripes::Seat seat(graph->stripes);
    Lock lock(graph->stripes, seat.stripe(), Lock::whole);
    statement.connect(ends);
    graph->run(lock, statement);
    graph->flush_stops(lock);
  }
  runtime.unwatch(*graph);

  Nanoseconds busy{};
  for (const auto& node : statement.nodes) busy += node->busy;
  const bool is_brief = busy < brief_statement_time;
  if (is_brief != expected_brief) was_brief.store(is_brief, std::memory_order_relaxed);
  if (current_context == nullptr) Runtime::note_outermost_end();
  if (statement.failure) std::rethrow_exception(statement.failure);
}

bool run_nested(const Options& options, const Plan& plan, FilterNode& holder) {
  const bool reads = plan.input != nullptr;
  if (reads && holder.has_read_input()) throw Error("a filter ran a second statement that reads its input");
  // In a lane, even the stream of a sink carries marks.
  const std::optional<Lane> lane = reads ? holder.lane() : std::nullopt;
  Statement inner(holder.graph, &holder, options.memory);
  const Ends ends =
      build_statement(inner, options, plan, reads ? holder.inputs()[0] : nullptr,
                      plan.output != nullptr || lane ? holder.outputs()[0] : nullptr, lane ? &*lane : nullptr);
  const StopListener listener(options, inner);
  return holder.run_nested(inner, ends);
}

}  // namespace

bool run_plan(const Options& options, const Plan& plan, Instance* parent) {
  if (plan.input != nullptr || plan.output != nullptr) {
    FilterNode* const holder = node_of(*parent);
    return holder != nullptr ? run_nested(options, plan, *holder) : run_hosted(options, plan, *parent);
  }
  if (has_only_tasks(plan) && options.stop_token == nullptr) {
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
  Context context = parent.node != nullptr ? node_of(parent)->context() : *current_context;
  context.instance = &instance;
  context.outer = current_context;
  context.replica_index = 0;
  context.replica_count = 1;
  const ContextScope scope(context);
  start(recipe, instance);
  return !context.cancellation->requested();
}

bool Lockstep::await_demand() {
  // A chain that is a whole statement has no node, and its pushes are calls of the next action.
  Node* const node = current_context->instance->node;
  is_needed_ = node != nullptr;
  if (node != nullptr) {
    Lock lock(node->graph.stripes, *node->stripe, Lock::whole);
    is_needed_ = node->graph.await_demand(lock, *node);
  }
  return !cancelled();
}

bool overflow(Outlet& outlet) {
  if (outlet.is_hosted) return static_cast<Host&>(outlet).overflow();
  if (const ElementType* const type = outlet.refused) {
    outlet.written = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the one slot
    destroy_for_good(*type, reinterpret_cast<void*>(outlet.origin));
    return false;
  }
  const KeptErrno kept;
  auto& channel = static_cast<Channel&>(outlet);
  Node& writer = *channel.producer;
  Graph& graph = writer.graph;
  // A lambda that pushes may have been called on a thread of the program's own.
  std::optional<Pool::Membership> membership;
  if (current_worker == nullptr) membership.emplace(graph.pool());
  Lock lock(graph.stripes, *writer.stripe, Lock::own_stripe);
  if (channel.is_side) static_cast<TeleportMerge*>(channel.consumer)->overflow(lock, channel);
  return channel.is_side ? !writer.is_cancelled() : graph.overflow(lock, channel);
}

}  // namespace sluice::detail
