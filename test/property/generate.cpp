#include "generate.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace property {
namespace {

class Dice {
 public:
  explicit Dice(Seed seed) : seed_(mix(static_cast<Value>(seed >> 32U), static_cast<Value>(seed))) {}

  Value below(Value limit) { return mix(seed_, ++rolls_) % limit; }
  int between(int low, int high) { return low + static_cast<int>(below(static_cast<Value>(high - low + 1))); }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<Value>(choices.size()))];
  }

 private:
  Value seed_;
  Value rolls_ = 0;
};

/// Where a graph stands, and so what it may be.
struct Place {
  bool has_input = false;
  bool has_output = false;
  int depth = 0;           // how many more levels of operators
  bool may_split = false;  // there is an arrow to write the marker on
  bool may_join = false;
  bool may_use_key = false;
  bool may_teleport = true;  // it runs once, in the outermost statement
  bool has_free_count = false;
  int instances = 1;

  Place inside() const {
    Place inner = *this;
    --inner.depth;
    inner.may_split = inner.may_join = inner.may_use_key = false;
    return inner;
  }

  /// The place of an operand of a pipeline that stands here.
  Place along(bool is_first, bool is_last) const {
    Place inner = inside();
    inner.has_input |= !is_first;
    inner.has_output |= !is_last;
    inner.may_split = inner.may_use_key = !is_first;
    inner.may_join = !is_last;
    return inner;
  }
};

class Generator {
 public:
  // The chances differ between graphs, as one with a little of everything leaves little fixed.
  explicit Generator(Dice& dice)
      : dice_(dice),
        salt_(dice.below(1000)),
        exit_chance_(dice.pick({0, 12, 20, 35})),
        first_come_chance_(dice.pick({0, 0, 15, 50})),
        state_chance_(dice.pick({0, 15, 40})),
        edge_chance_(dice.pick({0, 30, 60})),
        endless_chance_(exit_chance_ == 0 ? 0 : dice.pick({0, 0, 60})) {}

  Node statement() {
    const Place place{.depth = dice_.pick({2, 2, 3, 3, 4})};
    Node whole = dice_.percent(70) ? pipeline(place) : graph(place);
    whole.capacity = capacity();
    whole.latency = dice_.pick({0, 0, 0, 0, 20, 2000});
    return whole;
  }

 private:
  int capacity() { return dice_.pick({0, 0, 0, 0, 1, 2, 7, 64}); }

  Node make(Kind kind, const Place& place) {
    Node node;
    node.kind = kind;
    node.has_input = place.has_input;
    node.has_output = place.has_output;
    node.behaviour.id = ++last_id_;
    node.behaviour.salt = salt_;
    return node;
  }

  Node graph(const Place& place) {
    if (place.depth <= 0) return basic(place);
    const bool is_stage = place.has_input && place.has_output;
    const bool is_closed = !place.has_input && !place.has_output;
    const Value roll = dice_.below(100);
    if (roll < 14) return pipeline(place);
    if (roll < 32) return branches(place);
    if (roll < 58) return place.instances <= 8 ? replicas(place) : basic(place);
    if (roll < 64) return alternatives(place);
    if (roll < 72) return holder(place);
    if (roll < 75 && is_stage) return expander(place);
    if (roll < 78 && is_stage) return conversion(place);
    if (roll < 82 && is_stage && place.may_teleport) return cycle(place);
    if (roll < 85 && is_stage && place.may_teleport) return bypass(place);
    if (roll < 92 && is_closed && place.may_teleport) return side_output(place);
    if (roll >= 97 && is_stage) return expander(place);
    return basic(place);
  }

  void add_edge_pushes(Behaviour& does, const Place& place) {
    const int chance = place.has_free_count ? edge_chance_ / 10 : edge_chance_;
    if (dice_.percent(chance)) does.prologue_pushes = dice_.pick<Value>({1, 1, 2, 3, 70});
    if (dice_.percent(chance)) does.epilogue_pushes = dice_.pick<Value>({1, 1, 2, 3, 70});
  }

  void add_exit(Behaviour& does) {
    does.exit = dice_.pick({Exit::by_break, Exit::by_return, Exit::by_throw});
    if (does.exit != Exit::by_break && dice_.percent(15)) does.exit_phase = Phase::prologue;
    if (does.exit == Exit::by_throw && dice_.percent(15)) does.exit_phase = Phase::epilogue;
    does.exit_period = dice_.pick<Value>({1, 3, 10, 10, 30, 30, 100});
  }

  Node basic(const Place& place) {
    Node node = make(Kind::basic, place);
    Behaviour& does = node.behaviour;
    does.is_slow = dice_.percent(4);
    if (!place.has_input) {
      does.is_endless = place.has_output && dice_.percent(endless_chance_);
      if (!does.is_endless) does.length = dice_.below(dice_.pick<Value>({3, 20, 100, 100, 400, 400, 3000}));
      if (!does.is_endless && dice_.percent(exit_chance_)) add_exit(does);
      return node;
    }
    if (place.has_output) does.rate = dice_.pick({Rate::one, Rate::one, Rate::sparse, Rate::varied});
    if (place.has_output && dice_.percent(5)) does.rate = Rate::bursty;
    does.is_stateful = !place.has_free_count && dice_.percent(state_chance_);
    add_edge_pushes(does, place);
    if (dice_.percent(exit_chance_)) add_exit(does);
    node.is_pinned = place.has_output && dice_.percent(7);
    return node;
  }

  Node conversion(const Place& place) {
    Node node = make(Kind::conversion, place);
    node.count = dice_.between(1, 3);
    node.converts_pointers = dice_.percent(50);
    return node;
  }

  Node pipeline(const Place& place) {
    Node node = make(Kind::pipeline, place);
    const int length = dice_.pick({2, 2, 3, 3, 4}) + (place.has_input || place.has_output ? 0 : 1);
    for (int index = 0; index < length; ++index) {
      node.operands.push_back(graph(place.along(index == 0, index == length - 1)));
    }
    return node;
  }

  void add_markers(Node& node, const Place& place) {
    if (place.may_split && place.has_input) {
      if (node.count >= 1 && dice_.percent(20)) node.split = Split::broadcast;
      if (place.may_use_key && dice_.percent(20)) node.split = Split::keyed;
      if (dice_.percent(first_come_chance_)) node.split = Split::first_come;
    }
    node.joins_first_come = place.may_join && place.has_output && dice_.percent(first_come_chance_);
  }

  Node branches(const Place& place) {
    Node node = make(Kind::branches, place);
    add_markers(node, place);
    const bool are_twins = node.split == Split::first_come && dice_.percent(60);
    Place inner = place.inside();
    inner.may_teleport &= !are_twins;
    for (int left = dice_.pick({2, 2, 3, 4}); left > 0; --left) {
      node.operands.push_back(are_twins && !node.operands.empty() ? node.operand() : graph(inner));
    }
    return node;
  }

  /// The same graph with other threading, which makes it interchangeable.
  Node variant_of(Node node) {
    if (node.kind == Kind::basic && node.has_input && node.has_output) node.is_pinned = dice_.percent(20);
    for (Node& operand : node.operands) operand = variant_of(std::move(operand));
    return node;
  }

  Node alternatives(const Place& place) {
    Node node = make(Kind::alternatives, place);
    Place inner = place.inside();
    inner.may_teleport = false;
    node.operands.push_back(graph(inner));
    for (int left = dice_.between(1, 2); left > 0; --left) node.operands.push_back(variant_of(node.operand()));
    return node;
  }

  Node replicas(const Place& place) {
    Node node = make(Kind::replicas, place);
    node.count = dice_.pick({1, 2, 2, 3, 3, 4, 5});
    if (place.instances <= 3 && dice_.percent(40)) node.count = dice_.pick({chosen_count, tuned_count, tuned_count});
    add_markers(node, place);
    Place inner = place.inside();
    inner.may_teleport = false;
    inner.has_free_count |= node.count < 1;
    inner.instances *= node.count < 1 ? 8 : node.count;
    if (dice_.percent(30)) {
      ++inner.depth;
      Place flat = inner;
      flat.depth = dice_.percent(70) ? 1 : inner.depth;
      node.operands.push_back(pipeline(flat));
    } else {
      node.operands.push_back(place.has_input && dice_.percent(15) ? holder(inner) : graph(inner));
    }
    Node& operand = node.operands.front();
    operand.behaviour.shares_range = operand.kind == Kind::basic && !operand.has_input;
    return node;
  }

  Node holder(const Place& place) {
    Node node = make(Kind::holder, place);
    if (place.has_output) add_edge_pushes(node.behaviour, place);
    node.catches = !place.has_input && dice_.percent(30);
    Place inner = place.inside();
    inner.depth = place.depth - dice_.between(0, 1);
    inner.may_teleport = false;
    inner.may_split = inner.may_join = true;  // in the filter's header
    if (!place.has_input && dice_.percent(30)) inner.has_output = false;
    Node statement = graph(inner);
    statement.capacity = capacity();
    node.is_block = statement.has_output == node.has_output && can_be_block(statement) && dice_.percent(50);
    node.operands.push_back(std::move(statement));
    return node;
  }

  /// `addfilter` has no arrows to write markers on.
  static bool can_be_block(const Node& node) {
    if (node.kind != Kind::pipeline) return node.kind == Kind::branches || node.kind == Kind::alternatives;
    return node.has_input && node.has_output && std::ranges::all_of(node.operands, [](const Node& operand) {
             return operand.split == Split::in_turn && !operand.joins_first_come;
           });
  }

  Node expander(const Place& place) {
    Node node = make(Kind::expander, place);
    Place inner = place.inside();
    inner.has_input = inner.may_teleport = false;
    inner.has_output = dice_.percent(50);
    node.expands_in_epilogue = dice_.percent(35);
    node.operands.push_back(graph(inner));
    return node;
  }

  Node replicate(Node operand, const Place& place) {
    Node node = make(Kind::replicas, place);
    node.count = dice_.pick({2, 3, chosen_count, tuned_count});
    node.operands.push_back(std::move(operand));
    return node;
  }

  Node diverter(const Place& place, int teleport) {
    Node node = make(Kind::diverter, place);
    node.teleport = teleport;
    return dice_.percent(30) ? replicate(std::move(node), place) : node;
  }

  Node label(const Place& place, int teleport, Node operand) {
    Node node = make(Kind::label, place);
    node.teleport = teleport;
    node.operands.push_back(std::move(operand));
    return node;
  }

  /// Half of the elements go round again, and no rate here averages 2, so the loop dies out.
  Node cycle(const Place& place) {
    const auto stage = [&] {
      Node node = make(Kind::basic, place);
      node.behaviour.rate = dice_.pick({Rate::one, Rate::one, Rate::sparse, Rate::varied});
      node.is_pinned = dice_.percent(10);
      return node;
    };
    Node body = stage();
    if (dice_.percent(25)) {
      Node twins = make(Kind::branches, place);
      twins.operands = {body, body};
      body = std::move(twins);
    } else if (dice_.percent(50)) {
      body = replicate(std::move(body), place);
    }
    const int teleport = ++last_teleport_;
    Node node = make(Kind::cycle, place);
    node.operands.push_back(label(place, teleport, std::move(body)));
    node.operands.push_back(diverter(place, teleport));
    return node;
  }

  /// Half of the elements skip the middle of a pipeline.
  Node bypass(const Place& place) {
    const int teleport = ++last_teleport_;
    Node node = make(Kind::pipeline, place);
    node.operands.push_back(diverter(place, teleport));
    node.operands.push_back(graph(place.along(false, false)));
    node.operands.push_back(label(place, teleport, graph(place.inside())));
    return node;
  }

  Node side_output(const Place& place) {
    const int teleport = ++last_teleport_;
    Node flow = make(Kind::pipeline, place);
    flow.operands.push_back(graph(place.along(true, false)));
    flow.operands.push_back(diverter(place.along(false, false), teleport));
    flow.operands.push_back(graph(place.along(false, true)));
    Place side = place.inside();
    side.has_input = true;
    Node node = make(Kind::branches, place);
    node.operands.push_back(std::move(flow));
    node.operands.push_back(label(place, teleport, graph(side)));
    return node;
  }

  Dice& dice_;
  Value salt_;
  int exit_chance_;
  int first_come_chance_;
  int state_chance_;
  int edge_chance_;
  int endless_chance_;
  Value last_id_ = 0;
  int last_teleport_ = 0;
};

int size_of(const Node& node) {
  int size = 1;
  for (const Node& operand : node.operands) size += size_of(operand);
  return size;
}

}  // namespace

Case generate(Seed seed) {
  constexpr int most_nodes = 60;
  Dice dice(seed);
  while (true) {
    Node statement = Generator(dice).statement();
    if (size_of(statement) > most_nodes) continue;
    try {
      Expectation expectation = model(statement);
      // Graphs with unknown output still test that statements end and elements are destroyed.
      if (expectation.match() != Match::anything || dice.percent(15)) {
        return {std::move(statement), std::move(expectation)};
      }
    } catch (const Unsuitable&) {
      continue;
    }
  }
}

}  // namespace property
