// Assembles descriptions into the runtime's plans, so that one program can run any graph.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "check.hpp"
#include "lowered_filters.hpp"  // `sluice emit` of filters.xhpp, where filters are functions
#include "ordered_model.hpp"
#include "print.hpp"

namespace property {
namespace {

namespace detail = sluice::detail;
using detail::Plan;

/// What all the statements of one graph share.
struct Shared {
  Log* log = nullptr;
  detail::Site site;
  bool has_endless_source = false;
};

bool run_statement(const Node& statement, Shared& shared, detail::Instance* parent);

template <class In, class Out>
using NestingCall = detail::Call<In, Out, void(const Node&, Shared&)>;

template <class In, class Out>
bool push_outputs(detail::Self<In, Out> self, const Behaviour& does, Value cause, Value count) {
  if constexpr (!std::is_void_v<Out>) {
    for (Value index = 0; index < count; ++index) {
      if (!self.push(Item(does.output(cause, index)))) return false;
    }
  }
  return true;
}

// These two are the filters that print.cpp defines, lowered by hand.
template <class In, class Out>
NestingCall<In, Out> holder(const Node& description, Shared& all) {
  const auto body = [](detail::Self<In, Out> self, const Node& node, Shared& shared) {
    if (!push_outputs(self, node.behaviour, 1, node.behaviour.prologue_pushes)) return;
    try {
      if (!run_statement(node.operand(), shared, self.streams().parent)) return;
    } catch (const Thrown&) {
      if (!node.catches) throw;
    }
    push_outputs(self, node.behaviour, 0, node.behaviour.epilogue_pushes);
  };
  return {detail::hides_filters | (keeps_order(description) ? detail::keeps_order : 0U), body, description, all};
}

detail::Body expand(detail::Self<Item, Item> self, const Node* node, Shared* shared) {
  auto actions = [&](detail::Self<Item, Item> action) {
    for (const Item& item : action.batch()) {
      if (!push_outputs(action, node->behaviour, item.value(), 1)) return;
      if (node->expands_in_epilogue || !node->behaviour.expands(item.value())) continue;
      if (!run_statement(node->operand(), *shared, action.output().parent)) return;
    }
    action.end_batch();
  };
  co_await self.work(actions);
  if (node->expands_in_epilogue) run_statement(node->operand(), *shared, self.output().parent);
}

NestingCall<Item, Item> expander(const Node& description, Shared& all) {
  const auto body = [](detail::Self<Item, Item> self, const Node& node, Shared& shared) {
    expand(self, &node, &shared);
  };
  return {detail::has_work_block | detail::hides_filters, body, description, all};
}

class Builder {
 public:
  explicit Builder(Shared& shared) : shared_(&shared) {}

  Plan& build(const Node& node) {
    switch (node.kind) {
      case Kind::basic: return build_basic(node);
      case Kind::conversion: return build_conversion(node);
      case Kind::diverter: return keep<Item, Item>(diverter(node.behaviour, teleports_[node.teleport]));
      case Kind::expander: return keep<Item, Item>(expander(node, *shared_));
      case Kind::holder: return build_holder(node);
      case Kind::label: return build_label(node);
      case Kind::branches: return build_operator(Plan::Kind::branches, node);
      case Kind::alternatives: return build_operator(Plan::Kind::alternatives, node);
      case Kind::replicas: return build_operator(Plan::Kind::replicas, node);
      default: return build_operator(Plan::Kind::pipeline, node);
    }
  }

 private:
  static const detail::ElementType* type_if(bool has_stream) {
    return has_stream ? detail::element_type<Item> : nullptr;
  }

  template <class In, class Out, class Operand>
  Plan& keep(Operand operand) {
    return detail::plan_unmarked<In, Out, true>(planner_, operands_.keep(std::move(operand)));
  }

  Plan& build_basic(const Node& node) {
    const Behaviour& does = node.behaviour;
    if (!node.has_input && !node.has_output) return keep<void, void>(task(does, *shared_->log));
    if (!node.has_input) return keep<void, Item>(source(does));
    if (!node.has_output) return keep<Item, void>(sink(does, *shared_->log));
    if (node.is_pinned) return keep<Item, Item>(pinned_stage(does));
    if (!node.is_plain()) return keep<Item, Item>(stage(does));
    auto call = plain_stage(does);
    call.traits |= detail::switchable;  // true, though more than the compiler can prove
    return keep<Item, Item>(std::move(call));
  }

  Plan& build_conversion(const Node& node) {
    using detail::Pipeline;
    using detail::Replicated;
    if (node.converts_pointers) {
      return keep<Item, Item>(Pipeline{to_pointer(node.behaviour), Replicated{from_pointer(), node.count}});
    }
    return keep<Item, Item>(Pipeline{to_number(node.behaviour), detail::Alternatives{same_number(), same_number()},
                                     Replicated{from_number(), node.count}});
  }

  Plan& build_holder(const Node& node) {
    if (!node.has_input && !node.has_output) return keep<void, void>(holder<void, void>(node, *shared_));
    if (!node.has_input) return keep<void, Item>(holder<void, Item>(node, *shared_));
    if (!node.has_output) return keep<Item, void>(holder<Item, void>(node, *shared_));
    return keep<Item, Item>(holder<Item, Item>(node, *shared_));
  }

  Plan& build_label(const Node& node) {
    Plan& portal = planner_.make(Plan::Kind::label, type_if(node.has_input), type_if(true));
    portal.teleport = &teleports_[node.teleport].handle().state();
    portal.teleported = type_if(true);
    portal.is_confined = shared_->has_endless_source;
    return planner_.connect(portal, build(node.operand()));
  }

  Plan& build_operator(Plan::Kind kind, const Node& node) {
    static_assert(chosen_count == detail::chosen_count && tuned_count == detail::tuned_count);
    Plan& plan = planner_.make(kind, type_if(node.has_input), type_if(node.has_output));
    plan.count = node.count;
    plan.joins_first_come = node.joins_first_come;
    if (node.split == Split::first_come) detail::FirstCome{}.apply<Item>(plan);
    if (node.split == Split::broadcast) detail::Broadcast{}.apply<Item>(plan);
    if (node.split == Split::keyed) by_key_.apply<Item>(plan);
    for (const Node& operand : node.operands) plan.add(build(operand));
    return plan;
  }

  Shared* shared_;
  std::map<int, sluice::teleport<Item>> teleports_;
  detail::ByKey<decltype(&Item::key)> by_key_{&Item::key};
  detail::KeptOperands operands_;
  detail::Planner planner_;
};

bool run_statement(const Node& statement, Shared& shared, detail::Instance* parent) {
  Builder builder(shared);
  return detail::run_plan({&shared.site, statement.capacity, 0, nullptr, 1000LL * statement.latency},
                          builder.build(statement), parent);
}

bool has_endless_source(const Node& node) {
  return node.behaviour.is_endless || std::ranges::any_of(node.operands, has_endless_source);
}

void build_and_run(Seed seed, const Node& statement, Log& log) {
  Shared shared{.log = &log, .site = {}};
  // It must make no difference if filters are suspected of sending, unless one of them never ends. Then the teleports
  // are confined, as the compiler finds them to be in the printed form.
  shared.has_endless_source = has_endless_source(statement);
  shared.site.hides_senders = seed % 2 == 0 && !shared.has_endless_source;
  run_statement(statement, shared, nullptr);
}

}  // namespace
}  // namespace property

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 3 || (arguments[0] != "check" && arguments[0] != "print")) {
    std::cerr << "usage: builder check|print FIRST_SEED COUNT\n";
    return 2;
  }
  const property::Seed first = std::stoull(arguments[1]);
  const property::Seed count = std::stoull(arguments[2]);
  if (arguments[0] == "check") return property::check_seeds(first, count, property::build_and_run);
  std::cout << property::print_program(first, count);
  return EXIT_SUCCESS;
}
