#include "builder.hpp"

#include <algorithm>
#include <utility>

#include "../nodes/batch_split.hpp"
#include "../nodes/branch_join.hpp"
#include "../nodes/broadcast_split.hpp"
#include "../nodes/exact_split.hpp"
#include "../nodes/interleaving_join.hpp"
#include "../nodes/reorder_join.hpp"
#include "../nodes/teleport_merge.hpp"
#include "../nodes/work_node.hpp"
#include "../nodes/zip_join.hpp"
#include "../telemetry/census.hpp"
#include "placement.hpp"
#include "replication.hpp"
#include "shards.hpp"

namespace sluice::detail {
namespace {

using Kind = Plan::Kind;

constexpr std::size_t ordinary_length = 16;

template <class Predicate>
bool all_operands(const Plan& plan, Predicate predicate) {
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (!predicate(*operand)) return false;
  }
  return true;
}

/// The number of stages that an element passes. A split and its join together count as `routers` more.
std::size_t length_of(const Plan& plan, std::size_t routers = 0) {
  if (plan.kind == Kind::call) return 1;
  std::size_t length = 0;
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    const std::size_t own = length_of(*operand, routers);
    length = plan.kind == Kind::pipeline ? length + own : std::max(length, own);
  }
  return plan.kind == Kind::pipeline ? length : length + routers;
}

/// About how many channels it takes.
std::size_t count_channels(const Plan& plan) {
  if (plan.kind == Kind::call) return 1;
  std::size_t size = 1;
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next)
    size += count_channels(*operand) + 1;
  return plan.kind == Kind::replicas ? size * (plan.count > 0 ? plan.count : settings().threads) : size;
}

/// A join that kept the order of the input would hold back what a lane pushes between two of its elements.
bool joins_first_come(const Plan& plan) {
  const bool would_keep_order = plan.is_routed || (plan.kind == Kind::replicas && plan.input != nullptr);
  return plan.joins_first_come || (would_keep_order && plan.output != nullptr && any_call_has(plan, pushes_unasked));
}

/// In the order in which they are written, also those of alternatives that will not run.
void list_labels(const Plan& plan, std::vector<const TeleportState*>& labels) {
  if (plan.kind == Kind::label) labels.push_back(plan.teleport);
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) list_labels(*operand, labels);
}

bool each_call_has(const Plan& plan, Trait trait) {
  if (plan.kind == Kind::call) return plan.recipe == nullptr || (plan.recipe->traits & trait) != 0;
  return all_operands(plan, [&](const Plan& operand) { return each_call_has(operand, trait); });
}

/// Conversions have no recipe, and every trait that a work block can have.
bool has_trait(const Plan& call, Trait trait) { return call.recipe == nullptr || (call.recipe->traits & trait) != 0; }

/// Where in the graph an operand stands.
struct Place {
  Replica replica;
  bool has_marks = false;    // some join further on keeps the order by them
  Region* region = nullptr;  // which decides about early exits
  LanePosition position;
  const Account* accounts = nullptr;
  StageRecord* group = nullptr;  // the innermost `+` whose replicas vary
  const Branch* branch = nullptr;
  Placement::Seat seat;
};

class Builder {
 public:
  Builder(Statement& statement, Site* site, const ChannelLimits& limits, Placement& placement)
      : statement_(statement), limits_(limits), site_(site), census_(site), placement_(placement) {}

  const Census& census() const noexcept { return census_; }

  Channel& make_channel(const ElementType* type, bool has_marks) {
    Channel& channel = *statement_.channels.emplace_back(statement_.make<Channel>(type, limits_));
    if (has_marks) channel.marks = statement_.mark_queues.emplace_back(statement_.make<NumberQueue>()).get();
    return channel;
  }

  /// Builds `plan` between two channels, and advances `place` past it. `input` is null for void.
  void build(const Plan& plan, Channel* input, Channel& output, Place& place) {
    switch (plan.kind) {
      case Kind::pipeline: return build_pipeline(plan, input, output, place);
      case Kind::branches: return build_branches(plan, input, output, place);
      case Kind::alternatives: return build_alternatives(plan, input, output, place);
      case Kind::replicas: return build_replicas(plan, input, output, place);
      case Kind::label:
        return attach(make<TeleportMerge>(place, plan, input, make_channel(plan.teleported, false), output), input,
                      output);
      default: return build_call(plan, plan.recipe != nullptr ? plan.recipe->adapters : nullptr, input, output, place);
    }
  }

  Ends ends;

 private:
  enum class Dealing : std::uint8_t { exact, batches, broadcast, alternatives };

  /// The operands that run side by side, and how.
  struct Lanes {
    const Plan& plan;
    std::size_t count;
    Dealing dealing;
    std::optional<Region::Order> region = {};
    Selection* selection = nullptr;
    bool varies = false;
    bool has_shards = false;
  };

  template <class Type, class... Arguments>
  Type& make(const Place& place, Arguments&&... arguments) {
    InArena<Type> node = statement_.make<Type>(statement_, std::forward<Arguments>(arguments)...);
    Type& result = *node;
    result.index = statement_.nodes.size();
    result.branch = place.branch;
    statement_.nodes.push_back(std::move(node));
    return result;
  }

  // The parent's channels are in use by other threads, so they are attached later, with the lock.
  void attach_input(Node& node, Channel* input) {
    if (input != nullptr) (input == statement_.entry ? ends.reader : input->consumer) = &node;
  }
  void attach_output(Node& node, Channel& output) {
    (&output == statement_.exit ? ends.writer : output.producer) = &node;
  }
  void attach(Node& node, Channel* input, Channel& output) {
    attach_input(node, input);
    attach_output(node, output);
  }

  void add_filter(const FilterSetup& setup, Place& place) {
    // In a region, a filter that holds a statement has to pass marks on, and to leave in its turn, as the others do.
    if (setup.recipe != nullptr && (setup.recipe->traits & has_work_block) == 0 && place.region == nullptr)
      return attach(make<FilterNode>(place, setup), setup.input, *setup.output);
    attach(make<WorkNode>(place, setup, place.region, place.position), setup.input, *setup.output);
    ++place.position.stage;
  }

  void build_call(const Plan& call, const AdapterChain* adapters, Channel* input, Channel& output, Place& place) {
    if (adapters == nullptr) {
      StageRecord* const stage = census_.count_call(call, place.group);
      // A chain has the verdict on its first call only.
      const Verdict first = verdict_on(call, site_);
      const Verdict verdict = any_call_has(call, is_chain) ? Verdict() : first;
      const auto [recipe, start] = placement_.locate(call, place.seat);
      return add_filter({&call, recipe, start, place.replica, input, &output, stage, place.accounts, verdict.sends,
                         verdict.labels, first.is_rest_read, place.seat.has_value()},
                        place);
    }
    static const Plan no_teleports;
    const Adapter& adapter = *adapters->adapter;
    if (adapter.convert_input != nullptr) {
      Channel& converted = make_channel(adapter.input, place.has_marks);
      add_filter({&no_teleports, nullptr, adapter.convert_input, {}, std::exchange(input, &converted), &converted},
                 place);
    }
    Channel& own_output = adapter.convert_output != nullptr ? make_channel(adapter.output, place.has_marks) : output;
    build_call(call, adapters->inner, input, own_output, place);
    if (adapter.convert_output != nullptr) {
      add_filter({&no_teleports, nullptr, adapter.convert_output, {}, &own_output, &output}, place);
    }
  }

  void build_pipeline(const Plan& plan, Channel* input, Channel& output, Place& place) {
    for (const Plan* stage = plan.first; stage != nullptr; stage = stage->next) {
      Channel& next = stage->next != nullptr ? make_channel(stage->output, place.has_marks) : output;
      build(*stage, input, next, place);
      input = &next;
    }
  }

  static Dealing dealing_of(const Plan& plan) {
    if (plan.split == Plan::Split::first_come) return Dealing::batches;
    return plan.split == Plan::Split::broadcast ? Dealing::broadcast : Dealing::exact;
  }

  void build_branches(const Plan& plan, Channel* input, Channel& output, Place& place) {
    Lanes lanes{plan, count_operands(plan), dealing_of(plan)};
    if (plan.is_routed && plan.output != nullptr && !joins_first_come(plan) && plan.zip == nullptr) {
      if (!all_operands(plan, [this](const Plan& branch) { return keeps_input_order(branch, site_); }))
        throw Error(
            "a branch that takes an alternative of a variant does not keep the order of its input; join with '?=>'");
      lanes.region = Region::Order::of_input;
    }
    build_lanes(lanes, input, output, place);
  }

  bool is_switchable(const Plan& plan) const {
    if (plan.kind != Kind::call)
      return keeps_input_order(plan, site_) &&
             all_operands(plan, [this](const Plan& operand) { return is_switchable(operand); });
    const StageRecord* const stage = census_.find(plan);
    return has_trait(plan, switchable) || (stage != nullptr && stage->info.switchable);
  }

  void build_alternatives(const Plan& plan, Channel* input, Channel& output, Place& place) {
    StageRecord* const record = census_.find(plan);
    Selection& selection = statement_.selections.emplace_front(record, count_operands(plan));
    // Lanes that only the tuner would use are not built unless it may.
    const bool switches = selection.is_open() && input != nullptr && is_switchable(plan);
    if (record != nullptr) record->alternative->note_use(/*looks_again=*/switches);
    if (switches)
      return build_lanes({plan, selection.count(), Dealing::alternatives, Region::Order::of_input, &selection}, input,
                         output, place);
    const std::size_t arm = selection.choose(chaos());
    if (selection.is_timed()) statement_.commitments.push_back({&selection, arm, input, &output});
    Place inner = place;
    inner.accounts = selection.open_account(arm, place.accounts);
    build(operand_at(plan, arm), input, output, inner);
    place.position.stage += stages_in(plan);
  }

  /// A bound on the stage numbers that a plan takes, the same whichever alternatives are chosen.
  static int stages_in(const Plan& plan) {
    constexpr int most_for_a_call = 64;  // with the conversions of its overrides
    return static_cast<int>(length_of(plan)) * most_for_a_call;
  }

  /// Whether a `+` or `:[+]` would deal out the input of a filter with state. A key keeps the state of each key
  /// together.
  bool must_run_alone(const Plan& plan) const {
    return plan.input != nullptr && plan.split != Plan::Split::keyed && carries_state(*plan.first, site_);
  }

  /// The result of `reduce` must not depend on how its elements were dealt.
  static bool is_reduction(const Plan& plan) {
    return any_call_has(*plan.first, regroups) && plan.split != Plan::Split::broadcast;
  }

  /// With `varies`, the most that the tuner may ask for.
  std::size_t count_replicas(const Plan& plan, bool is_ordered, bool varies, const Place& place) const {
    if (is_reduction(plan)) return 1;
    if (plan.count > 0) return static_cast<std::size_t>(plan.count);
    const bool joins_any_rates =
        is_ordered || plan.input == nullptr || plan.output == nullptr || joins_first_come(plan);
    if (!joins_any_rates || must_run_alone(plan)) return 1;
    const StageRecord* const group = census_.find(plan);
    if (placement_.spreads(plan) && !place.seat && (group == nullptr || !group->replicas->is_pinned()))
      return placement_.count_instances(plan);
    const int cores = settings().threads;
    const int wanted = group != nullptr ? group->replicas->value() : cores;
    // A split and a join would cost more than a stage that is certain to be brief, and that no run has found wanting.
    const bool is_trivial =
        group != nullptr && group->info.replicas == StageInfo::one && wanted == 1 && each_call_has(plan, is_brief);
    if (!varies || (is_trivial && settings().strategy == Strategy::automatic)) return wanted;
    // Spares would take a good part of a brief run.
    return std::max(wanted, statement_.graph.seems_brief() && statement_.parent == nullptr ? cores : 2 * cores);
  }

  bool may_vary(const Plan& plan, bool is_region) const {
    if (plan.count != tuned_count || !is_region || plan.split == Plan::Split::keyed || must_run_alone(plan) ||
        is_reduction(plan) || placement_.spreads(plan))
      return false;
    const StageRecord* const group = census_.find(plan);
    return group != nullptr ? settings().strategy != Strategy::off && !group->replicas->is_pinned()
                            : settings().is_chaotic();
  }

  void build_replicas(const Plan& plan, Channel* input, Channel& output, Place& place) {
    const bool is_region = input != nullptr && keeps_input_order(*plan.first, site_);
    const bool varies = may_vary(plan, is_region);
    Lanes lanes{plan, count_replicas(plan, is_region, varies, place), dealing_of(plan), {}, nullptr, varies};
    census_.count_group(plan, lanes.count, varies, place.group);
    if (lanes.count == 1 && plan.split != Plan::Split::keyed) {
      Place inner = place_in(lanes, place);
      inner.replica = {};
      inner.seat = place.seat.value_or(0);
      build(*plan.first, input, output, inner);
      place.position = inner.position;
      return;
    }
    if (is_region) {
      // If nothing could tell which instance has run an action, `:[n]` may deal as `+` does.
      const bool is_free_to_choose = plan.count <= 0 || each_call_has(plan, is_anonymous);
      if (is_free_to_choose && plan.split == Plan::Split::in_turn) lanes.dealing = Dealing::batches;
      // Sinks need no order among them, unless they are in a lane, whose marks they must pass on.
      const bool needs_no_order = plan.output == nullptr && !place.has_marks;
      const bool is_first_come = joins_first_come(plan) || (plan.split == Plan::Split::first_come && needs_no_order);
      lanes.region = is_first_come ? Region::Order::none : Region::Order::of_input;
      if (lanes.dealing == Dealing::broadcast) lanes.region = Region::Order::broadcast;
      if (lanes.dealing == Dealing::exact && !place.has_marks && Shards::suit(plan)) {
        const auto shards = std::make_shared<Shards>(plan);
        statement_.attachments.push_back(shards);
        return build_lanes({shards->plan(), static_cast<std::size_t>(shards->plan().count), Dealing::exact,
                            lanes.region, nullptr, false, true},
                           input, output, place);
      }
    }
    build_lanes(lanes, input, output, place);
  }

  /// What the places in all the lanes have in common.
  Place place_in(const Lanes& lanes, Place place) {
    StageRecord* const group = lanes.varies ? census_.find(lanes.plan) : nullptr;
    if (group != nullptr) place.group = group;
    if (group != nullptr || (place.accounts != nullptr && lanes.plan.kind != Kind::alternatives)) {
      const auto sharers = static_cast<int>(std::min<std::size_t>(lanes.count, settings().threads));
      place.accounts = &statement_.accounts.emplace_front(
          Account{group != nullptr ? &group->meter : nullptr, sharers, place.accounts});
    }
    return place;
  }

  Split& make_split(const Lanes& lanes, Channel& input, const Place& place) {
    const Plan& plan = lanes.plan;
    switch (lanes.dealing) {
      case Dealing::exact: return make<ExactSplit>(place, input, plan, lanes.has_shards);
      case Dealing::broadcast: return make<BroadcastSplit>(place, input, plan.construct);
      case Dealing::alternatives: return make<AlternativeSplit>(place, input, *lanes.selection);
      default: break;
    }
    // Lanes that the program has counted may wait for each other, and a branch that leaves takes its batch with it.
    const bool may_wait = any_call_has(plan, waiting_traits);
    const bool deals_singly =
        (plan.count > 0 && may_wait) || (!lanes.region && any_call_has(plan, may_leave | may_be_closed));
    return make<BatchSplit>(
        place, input,
        BatchSplit::Manner{deals_singly, any_call_has(plan, is_seen_to_wait) || placement_.spreads(plan), lanes.varies,
                           lanes.varies ? census_.find(plan) : nullptr});
  }

  Join& make_join(const Lanes& lanes, Channel& output, const Split* split, InArena<Region> region, const Place& place) {
    if (lanes.plan.zip != nullptr) return make<ZipJoin>(place, output, split, lanes.plan);
    if (lanes.region == Region::Order::of_input) {
      if (lanes.dealing == Dealing::exact) return make<InterleavingJoin>(place, output, split, std::move(region));
      region->reorder_buffer.emplace(statement_.budget, lanes.count);
      return make<ReorderJoin>(place, output, split, std::move(region));
    }
    return make<BranchJoin>(place, output, split, std::move(region),
                            joins_first_come(lanes.plan) || lanes.plan.output == nullptr);
  }

  void build_lanes(const Lanes& lanes, Channel* input, Channel& output, Place& place) {
    const Plan& plan = lanes.plan;
    Split* const split = input != nullptr ? &make_split(lanes, *input, place) : nullptr;
    InArena<Region> region;
    if (split != nullptr) {
      attach_input(*split, input);
      if (input != statement_.entry) input->widen_for(lanes.count, placement_.threads_for(plan));
      if (lanes.region) split->serve(*(region = statement_.make<Region>(*split, *lanes.region, place.region)));
    }
    const bool is_ordered = lanes.region == Region::Order::of_input;
    const bool is_one_to_one = is_ordered && lanes.dealing == Dealing::exact && each_call_has(plan, pushes_once);
    if (is_one_to_one) region->is_one_to_one = true;
    if (is_ordered) region->is_routed = plan.is_routed;
    Place shared = place_in(lanes, place);
    shared.has_marks = region != nullptr;
    shared.region = plan.is_routed ? nullptr : region.get();

    struct Built {
      Channel* end;
      Branch* branch;
      std::size_t first_node;
    };
    std::vector<Built> built;
    const Plan* operand = plan.first;
    for (std::size_t lane = 0; lane < lanes.count; ++lane) {
      Place inner = shared;
      if (lanes.selection != nullptr) inner.accounts = lanes.selection->open_account(lane, place.accounts);
      if (plan.kind == Kind::replicas) {
        inner.replica = {static_cast<int>(lane), static_cast<int>(lanes.count)};
        inner.seat = placement_.seat_for(plan, lane, place.seat, static_cast<std::size_t>(place.replica.count));
      }
      Channel* const start = split != nullptr ? &make_channel(plan.input, region != nullptr) : nullptr;
      if (start != nullptr) split->add_lane(*start);
      Channel& end = make_channel(plan.zip != nullptr ? operand->output : plan.output, is_ordered && !is_one_to_one);
      const Built& own = built.emplace_back(
          Built{&end, &statement_.branches.emplace_front(Branch{0, 0, place.branch}), statement_.nodes.size()});
      own.branch->is_counted = plan.kind != Kind::replicas || plan.count > 0;
      inner.branch = own.branch;
      build(*operand, start, end, inner);
      own.branch->end = statement_.nodes.size();
      statement_.nodes[own.first_node]->is_replica = lanes.dealing == Dealing::batches && region != nullptr;
      if (plan.kind != Kind::replicas) operand = operand->next;
    }
    place.position.stage += stages_in(plan);

    Region* const joined = region.get();
    Join& join = make_join(lanes, output, split, std::move(region), place);
    if (joined != nullptr) joined->set_join(join);
    for (const Built& lane : built) {
      lane.branch->join = join.index;
      join.add_lane(*lane.end, {lane.first_node, lane.branch->end});
    }
    attach_output(join, output);
  }

  Statement& statement_;
  ChannelLimits limits_;
  const Site* site_;
  Census census_;
  Placement& placement_;
};

}  // namespace

bool is_plain_task(const Plan& plan) noexcept {
  return plan.kind == Kind::call && plan.input == nullptr && plan.output == nullptr && !has_trait(plan, own_thread) &&
         !has_trait(plan, is_chain);
}

std::size_t count_operands(const Plan& plan) noexcept {
  std::size_t count = 0;
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) ++count;
  return count;
}

const Plan& operand_at(const Plan& plan, std::size_t index) noexcept {
  const Plan* operand = plan.first;
  for (; index > 0; --index) operand = operand->next;
  return *operand;
}

Ends build_statement(Statement& statement, const Options& options, const Plan& plan, Channel* input, Channel* output,
                     const Lane* lane) {
  // In a long pipeline each stage gets a turn less often, and so must take more at a time.
  const auto turns = static_cast<Nanoseconds::rep>(std::max<std::size_t>(1, length_of(plan) / ordinary_length));
  if (options.latency != 0) {
    const std::size_t buffers = std::max<std::size_t>(length_of(plan, /*routers=*/2), 1) - 1;
    statement.goal = &statement.own_goal.emplace(Nanoseconds(options.latency), buffers, update_time(),
                                                 Session::get().latency_record_of(options.site));
  }
  // A split gives a lane no more than a quarter of what its input holds for each thread.
  Placement placement(statement);
  const Nanoseconds horizon =
      std::max(channel_horizon * turns, placement.spreads(plan) ? 4 * remote_batch_time : Nanoseconds());
  Builder builder(statement, options.site,
                  {static_cast<std::size_t>(options.capacity), horizon, update_time(), &statement.budget,
                   count_channels(plan), statement.goal},
                  placement);
  statement.nodes.reserve(ordinary_length);
  statement.channels.reserve(ordinary_length);
  statement.is_stoppable =
      options.stop_token != nullptr || (statement.parent != nullptr && statement.parent->statement.is_stoppable);
  statement.hides_senders = options.site != nullptr && options.site->hides_senders;
  list_labels(plan, statement.labels);
  statement.entry = input;
  statement.exit = output != nullptr ? output : &builder.make_channel(nullptr, false);
  Place place;
  if (statement.parent != nullptr) place.accounts = statement.parent->gauge.accounts();
  if (lane != nullptr) {
    if (!may_keep_input_order(plan))
      throw Error("a replicated filter ran a statement that does not keep the order of its input");
    statement.is_in_lane = lane->region != nullptr;
    place.has_marks = true;
    place.replica = lane->replica;
    if (lane->region != nullptr) place.seat = lane->replica.index;
    place.region = lane->region;
    place.position.holder = lane->position;
  }
  builder.build(plan, input, *statement.exit, place);
  statement.mode = builder.census().publish();
  return builder.ends;
}

}  // namespace sluice::detail
