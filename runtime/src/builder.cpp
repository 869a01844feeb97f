#include "builder.hpp"

#include <algorithm>
#include <utility>

#include "census.hpp"
#include "join.hpp"
#include "portal.hpp"
#include "replication.hpp"
#include "split.hpp"
#include "work_node.hpp"

namespace sluice::detail {
namespace {

using Kind = Plan::Kind;

/// How much of its reader's time a channel holds, in a pipeline of ordinary length.
constexpr Nanoseconds channel_horizon = std::chrono::milliseconds(2);
constexpr std::size_t ordinary_length = 16;

template <class Predicate>
bool all_operands(const Plan& plan, Predicate predicate) {
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    if (!predicate(*operand)) return false;
  }
  return true;
}

/// The number of stages that an element passes.
std::size_t length_of(const Plan& plan) {
  if (plan.kind == Kind::call) return 1;
  std::size_t length = 0;
  for (const Plan* operand = plan.first; operand != nullptr; operand = operand->next) {
    const std::size_t own = length_of(*operand);
    length = plan.kind == Kind::pipeline ? length + own : std::max(length, own);
  }
  return length;
}

/// Conversions have no recipe, and every trait that a work block can have.
bool has_trait(const Plan& call, Trait trait) { return call.recipe == nullptr || (call.recipe->traits & trait) != 0; }

/// Where in the graph an operand stands.
struct Place {
  Replica replica;
  Region* region = nullptr;
  LanePosition position;
  const Account* accounts = nullptr;
  StageRecord* group = nullptr;  // the innermost `+` whose replicas vary
};

class Builder {
 public:
  Builder(Statement& statement, Site* site, const ChannelLimits& limits)
      : statement_(statement), limits_(limits), site_(site), census_(site) {}

  const Census& census() const noexcept { return census_; }

  Channel& make_channel(const ElementType* type) {
    Channel& channel = *statement_.channels.emplace_back(std::make_unique<Channel>(type, limits_));
    channel.graph = &statement_.graph;
    return channel;
  }

  /// Builds `plan` between two channels, and advances `place` past it. `input` is null for void.
  void build(const Plan& plan, Channel* input, Channel& output, Place& place) {
    switch (plan.kind) {
      case Kind::pipeline: return build_pipeline(plan, input, output, place);
      case Kind::branches: return build_branches(plan, input, output, place);
      case Kind::alternatives: return build_alternatives(plan, input, output, place);
      case Kind::replicas: return build_replicas(plan, input, output, place);
      case Kind::label: return attach(make<Portal>(plan, input, make_channel(plan.teleported), output), input, output);
      default: return build_call(plan, plan.recipe != nullptr ? plan.recipe->adapters : nullptr, input, output, place);
    }
  }

  Node* reader = nullptr;
  Node* writer = nullptr;

 private:
  /// The operands that run side by side, and how.
  struct Lanes {
    const Plan& plan;
    std::size_t count;
    Split::Mode split;
    Join::Mode join;
    std::optional<Region::Order> region;
    Contest* contest = nullptr;
    bool varies = false;
  };

  template <class Type, class... Arguments>
  Type& make(Arguments&&... arguments) {
    auto node = std::make_unique<Type>(statement_, std::forward<Arguments>(arguments)...);
    Type& result = *node;
    result.index = statement_.nodes.size();
    statement_.nodes.push_back(std::move(node));
    return result;
  }

  // The parent's channels are in use by other threads, so they are attached later, with the lock.
  void attach_input(Node& node, Channel* input) {
    if (input != nullptr) (input == statement_.entry ? reader : input->consumer) = &node;
  }
  void attach_output(Node& node, Channel& output) { (&output == statement_.exit ? writer : output.producer) = &node; }
  void attach(Node& node, Channel* input, Channel& output) {
    attach_input(node, input);
    attach_output(node, output);
  }

  void add_filter(const FilterSetup& setup, Place& place) {
    // In a region, a filter that holds a statement has to pass marks on, and to leave in its turn, as the others do.
    if (setup.recipe != nullptr && (setup.recipe->traits & has_work_block) == 0 && place.region == nullptr)
      return attach(make<FilterNode>(setup), setup.input, *setup.output);
    attach(make<WorkNode>(setup, place.region, place.position), setup.input, *setup.output);
    ++place.position.stage;
  }

  void build_call(const Plan& call, const AdapterChain* adapters, Channel* input, Channel& output, Place& place) {
    if (adapters == nullptr) {
      StageRecord* const stage = census_.count_call(call, place.group);
      return add_filter({&call, call.recipe, call.start, place.replica, input, &output, stage, place.accounts}, place);
    }
    static const Plan no_teleports;
    const Adapter& adapter = *adapters->adapter;
    if (adapter.convert_input != nullptr) {
      Channel& converted = make_channel(adapter.input);
      add_filter({&no_teleports, nullptr, adapter.convert_input, {}, std::exchange(input, &converted), &converted},
                 place);
    }
    Channel& own_output = adapter.convert_output != nullptr ? make_channel(adapter.output) : output;
    build_call(call, adapters->inner, input, own_output, place);
    if (adapter.convert_output != nullptr) {
      add_filter({&no_teleports, nullptr, adapter.convert_output, {}, &own_output, &output}, place);
    }
  }

  void build_pipeline(const Plan& plan, Channel* input, Channel& output, Place& place) {
    for (const Plan* stage = plan.first; stage != nullptr; stage = stage->next) {
      Channel& next = stage->next != nullptr ? make_channel(stage->output) : output;
      build(*stage, input, next, place);
      input = &next;
    }
  }

  static Split::Mode split_mode(const Plan& plan) {
    switch (plan.split) {
      case Plan::Split::first_come: return Split::Mode::first_come;
      case Plan::Split::broadcast: return Split::Mode::broadcast;
      case Plan::Split::keyed: return Split::Mode::keyed;
      default: return Split::Mode::in_turn;
    }
  }

  static Join::Mode branch_join_mode(const Plan& plan) {
    return plan.joins_first_come || plan.output == nullptr ? Join::Mode::first_come : Join::Mode::in_turn;
  }

  void build_branches(const Plan& plan, Channel* input, Channel& output, Place& place) {
    build_lanes({plan, count_operands(plan), split_mode(plan), branch_join_mode(plan), {}}, input, output, place);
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
    Contest& contest = statement_.contests.emplace_front(record, count_operands(plan));
    // Lanes that only the tuner would use are not built unless it may.
    const bool switches = contest.is_open() && input != nullptr && is_switchable(plan);
    if (record != nullptr) record->alternative->note_use(/*looks_again=*/switches);
    if (switches) {
      return build_lanes(
          {plan, contest.count(), Split::Mode::alternative, Join::Mode::ordered, Region::Order::of_input, &contest},
          input, output, place);
    }
    const std::size_t arm = choose_once(contest);
    if (contest.is_timed()) statement_.commitments.push_back({&contest, arm, input, &output});
    Place inner = place;
    inner.accounts = contest.open_account(arm, place.accounts);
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

  /// With `varies`, the most that the tuner may ask for.
  std::size_t count_replicas(const Plan& plan, bool is_ordered, bool varies) const {
    if (plan.count > 0) return static_cast<std::size_t>(plan.count);
    const bool joins_any_rates = is_ordered || plan.input == nullptr || plan.output == nullptr || plan.joins_first_come;
    if (!joins_any_rates || must_run_alone(plan)) return 1;
    const StageRecord* const group = census_.find(plan);
    const int cores = settings().threads;
    const int wanted = group != nullptr ? group->replicas->value() : cores;
    // A split and a join would cost more than a stage that the compiler has found trivial and no run has found wanting.
    const bool is_trivial = group != nullptr && group->info.replicas == StageInfo::one && wanted == 1;
    if (!varies || (is_trivial && settings().strategy == Strategy::automatic)) return wanted;
    // Spares would take a good part of a brief run.
    return std::max(wanted, statement_.graph.seems_brief() && statement_.parent == nullptr ? cores : 2 * cores);
  }

  bool may_vary(const Plan& plan, bool is_region) const {
    if (plan.count != tuned_count || !is_region || plan.split == Plan::Split::keyed || must_run_alone(plan))
      return false;
    const StageRecord* const group = census_.find(plan);
    return group != nullptr ? settings().strategy != Strategy::off && !group->replicas->is_pinned()
                            : settings().is_chaotic();
  }

  void build_replicas(const Plan& plan, Channel* input, Channel& output, Place& place) {
    const bool is_region = input != nullptr && keeps_input_order(*plan.first, site_);
    const bool varies = may_vary(plan, is_region);
    Lanes lanes{plan,  count_replicas(plan, is_region, varies), split_mode(plan), branch_join_mode(plan), {}, nullptr,
                varies};
    census_.count_group(plan, lanes.count, varies, place.group);
    if (lanes.count == 1 && plan.split != Plan::Split::keyed) {
      Place inner = place_in(lanes, place.region, place);
      inner.replica = {};
      build(*plan.first, input, output, inner);
      place.position = inner.position;
      return;
    }
    if (is_region) {
      if (plan.count <= 0 && lanes.split != Split::Mode::keyed) {
        lanes.split = plan.joins_first_come ? Split::Mode::first_come : Split::Mode::any_replica;
        if (plan.split == Plan::Split::first_come) lanes.split = Split::Mode::first_come;
      }
      lanes.region = Region::Order::none;
      if (lanes.split == Split::Mode::broadcast) {
        lanes.region = Region::Order::broadcast;
      } else if (!plan.joins_first_come) {
        lanes.region = Region::Order::of_input;
        lanes.join = Join::Mode::ordered;
      }
    }
    build_lanes(lanes, input, output, place);
  }

  /// What the places in all the lanes have in common.
  Place place_in(const Lanes& lanes, Region* region, Place place) {
    place.region = region;
    StageRecord* const group = lanes.varies ? census_.find(lanes.plan) : nullptr;
    if (group != nullptr) place.group = group;
    if (group != nullptr || (place.accounts != nullptr && lanes.plan.kind != Kind::alternatives)) {
      const auto sharers = static_cast<int>(std::min<std::size_t>(lanes.count, settings().threads));
      place.accounts = &statement_.accounts.emplace_front(
          Account{group != nullptr ? &group->meter : nullptr, sharers, place.accounts});
    }
    return place;
  }

  void build_lanes(const Lanes& lanes, Channel* input, Channel& output, Place& place) {
    const Plan& plan = lanes.plan;
    Split* split = nullptr;
    std::unique_ptr<Region> region;
    if (input != nullptr) {
      split = &make<Split>(lanes.split, plan, *input);
      attach_input(*split, input);
      if (input != statement_.entry) input->raise_least_capacity(lanes.count);
    }
    if (split != nullptr && lanes.region) {
      region = std::make_unique<Region>(*split, *lanes.region, place.region);
      split->serve(*region);
      if (lanes.contest != nullptr) split->let_choose(*lanes.contest);
      if (lanes.varies) split->vary_replicas(census_.find(plan));
    }
    const Place shared = place_in(lanes, region.get(), place);

    std::vector<std::pair<Channel*, NodeRange>> ends;
    const Plan* operand = plan.first;
    for (std::size_t lane = 0; lane < lanes.count; ++lane) {
      Place inner = shared;
      if (lanes.contest != nullptr) inner.accounts = lanes.contest->open_account(lane, place.accounts);
      if (plan.kind == Kind::replicas) inner.replica = {static_cast<int>(lane), static_cast<int>(lanes.count)};
      Channel* const start = split != nullptr ? &make_channel(plan.input) : nullptr;
      if (start != nullptr) split->add_lane(*start);
      Channel& end = make_channel(plan.output);
      const std::size_t first_node = statement_.nodes.size();
      build(*operand, start, end, inner);
      ends.emplace_back(&end, NodeRange{first_node, statement_.nodes.size()});
      if (plan.kind != Kind::replicas) operand = operand->next;
    }
    place.position.stage += stages_in(plan);

    Region* const joined = region.get();
    auto& join = make<Join>(lanes.join, output, split, std::move(region));
    if (joined != nullptr) joined->set_join(join);
    for (const auto& [end, nodes] : ends) join.add_lane(*end, nodes);
    attach_output(join, output);
  }

  Statement& statement_;
  ChannelLimits limits_;
  const Site* site_;
  Census census_;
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

std::size_t choose_once(Contest& contest) {
  if (!settings().is_chaotic()) return contest.choose(nullptr);
  Dice dice(Runtime::get().next_seed());
  return contest.choose(&dice);
}

Launch::Launch(Statement& statement, const Options& options, const Plan& plan, Channel* input, Channel* output,
               const Lane* lane)
    : statement_(statement) {
  // In a long pipeline each stage gets a turn less often, and so must take more at a time.
  const auto turns = static_cast<Nanoseconds::rep>(std::max<std::size_t>(1, length_of(plan) / ordinary_length));
  Builder builder(statement, options.site,
                  {static_cast<std::size_t>(options.capacity), channel_horizon * turns, now()});
  statement.hides_senders = options.site != nullptr && options.site->hides_senders;
  statement.entry = input;
  statement.exit = output != nullptr ? output : &builder.make_channel(nullptr);
  Place place;
  if (statement.parent != nullptr) place.accounts = statement.parent->gauge.accounts();
  if (lane != nullptr) {
    if (!may_keep_input_order(plan))
      throw Error("a replicated filter ran a statement that does not keep the order of its input");
    statement.is_in_lane = true;
    place.replica = lane->replica;
    place.region = lane->region;
    place.position.holder = lane->position;
  }
  builder.build(plan, input, *statement.exit, place);
  statement.mode = builder.census().publish();
  reader_ = builder.reader;
  writer_ = builder.writer;
}

Launch::~Launch() {
  for (const pthread_t thread : statement_.own_threads) pthread_join(thread, nullptr);
}

void Launch::connect() const noexcept {
  if (statement_.entry != nullptr) statement_.entry->consumer = reader_;
  statement_.exit->producer = writer_;
}

}  // namespace sluice::detail
