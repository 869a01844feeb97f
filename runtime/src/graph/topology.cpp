#include "topology.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "label.hpp"

namespace sluice::detail {
namespace {

/// A busy graph that keeps changing works this many times as long as it spends on being mapped.
constexpr int work_between_refreshes = 8;

/// Whether `node` is a filter whose body is running the label's statement, and so cannot send before that has ended.
bool is_ancestor(const Node& node, const Label& label) noexcept {
  return node.nested != nullptr && label.statement.is_within(*node.nested);
}

/// Whether a node does nothing until it gets more input.
bool is_at_rest(const Node& node) {
  if (node.nested != nullptr && node.nested->entry != nullptr) return node.nested->unfinished > 0;
  return node.is_resting() && node.is_starved();
}

/// The filter that has lent its output to the statement of `writer`, if that is `channel`.
const Node* lender_of(const Channel& channel, const Node& writer) noexcept {
  const Node* const parent = writer.statement.parent;
  return parent != nullptr && parent->outputs()[0] == &channel ? parent : nullptr;
}

}  // namespace

void Topology::add(Label& label) {
  labels_.push_back(&label);
  label.number = labels_added_++;
  if (listed_.capacity() >= labels_.size()) return;
  try {
    listed_.reserve(labels_.capacity());
  } catch (...) {
    labels_.pop_back();
    throw;
  }
}

void Topology::remove(const Statement& statement) noexcept {
  const auto is_its = [&](const Node* node) { return &node->statement == &statement; };
  invalidate();
  if (labels_.empty()) return;
  std::erase_if(labels_, is_its);
  std::erase_if(listed_, is_its);
  std::erase_if(carriers_, [&](const Carrier& carrier) { return is_its(carrier.node); });
}

void Topology::list(Label& label) noexcept {
  label.is_set_aside = false;
  if (!std::exchange(label.is_listed, true)) listed_.push_back(&label);
}

void Topology::consider(Label& label) noexcept {
  if (!label.is_set_aside || label.failure()) list(label);
}

void Topology::note_finished(const Node& node) noexcept {
  if (is_stale_) return;  // refresh() lists all that are set aside
  for (Label* label : std::exchange(vertex_of(node).set_aside, {})) list(*label);
}

/// Maps the graph if it has changed, in time linear in its size.
void Topology::refresh() {
  if (!is_stale_) return;
  const Time started = now();
  add_vertices();
  add_channel_edges();
  add_teleport_edges();
  find_components(Senders::with_suspects);
  const std::vector<bool> is_on_cycle = find_components(Senders::likely);
  is_stale_ = false;
  for (std::size_t i = 0; i < vertices_.size(); ++i) {
    if (is_on_cycle[i] && vertices_[i].node != nullptr) vertices_[i].node->join_first_come();
  }
  for (Label* label : labels_) {
    if (label->is_set_aside) list(*label);
  }
  const Time ended = now();
  next_refresh_ = ended + (ended - started) * work_between_refreshes;
}

/// Each statement's nodes and its two hubs, and then the teleports.
void Topology::add_vertices() {
  std::size_t count = 0;
  for (Statement& statement : statements_) {
    statement.first_vertex = count;
    count += statement.nodes.size() + 2;
  }
  vertices_.resize(count + labels_.size());
  for (Vertex& vertex : vertices_) vertex.reset();
  for (const Statement& statement : statements_) {
    for (const auto& node : statement.nodes) vertex_of(*node).node = node.get();
    hub_of(statement, Senders::with_suspects).gathers_suspects = true;
  }
  for (const Label* label : labels_) vertex_of(*label).teleport = &vertices_[count++];
}

Topology::Vertex& Topology::hub_of(const Statement& statement, Senders senders) noexcept {
  return vertices_[statement.first_vertex + statement.nodes.size() + static_cast<std::size_t>(senders)];
}

void Topology::add_channel_edges() {
  for (Vertex& vertex : vertices_) {
    if (vertex.node == nullptr) continue;
    for (const Channel* input : vertex.node->inputs()) {
      for (const Node* writer = input->producer; writer != nullptr; writer = lender_of(*input, *writer)) {
        vertex.feeders.push_back({&vertex_of(*writer), input});
      }
    }
  }
}

void Topology::add_teleport_edges() {
  std::unordered_map<const TeleportState*, const Label*> labels_by_teleport(labels_.size());
  for (const Label* label : labels_) {
    labels_by_teleport.emplace(&label->teleport(), label);
    Vertex& teleport = *vertex_of(*label).teleport;
    vertex_of(*label).feeders.push_back({&teleport});
    if (!label->is_confined()) {
      teleport.feeders = {{&hub_of(label->statement, Senders::likely)},
                          {&hub_of(label->statement, Senders::with_suspects)}};
    }
    // A filter whose statement reads its input goes on only when the labels in there have ended.
    for (const Statement* level = &label->statement; level->parent != nullptr; level = &level->parent->statement) {
      if (level->entry != nullptr) vertex_of(*level->parent).feeders.push_back({&teleport});
    }
  }

  std::vector<const TeleportState*> known;
  for (const Statement& statement : statements_) {
    for (const Senders senders : {Senders::likely, Senders::with_suspects}) {
      if (statement.parent == nullptr) break;
      hub_of(statement.parent->statement, senders).feeders.push_back({&hub_of(statement, senders)});
    }
    for (const auto& node : statement.nodes) {
      known.clear();
      if (const Node::Sends others = node->list_teleports(known); others != Node::Sends::never) {
        const Senders senders = others == Node::Sends::likely ? Senders::likely : Senders::with_suspects;
        hub_of(statement, senders).feeders.push_back({&vertex_of(*node)});
      }
      for (const TeleportState* teleport : known) {
        const auto found = labels_by_teleport.find(teleport);
        if (found == labels_by_teleport.end() || is_ancestor(*node, *found->second)) continue;
        vertex_of(*found->second).teleport->feeders.push_back({&vertex_of(*node)});
      }
    }
  }
}

/// Tarjan's algorithm, with a stack of its own since a pipeline can be thousands of stages long.
/// Returns for each vertex whether it lies on a cycle.
std::vector<bool> Topology::find_components(Senders senders) {
  constexpr std::size_t unseen = 0;
  constexpr std::size_t done = SIZE_MAX;
  struct Frame {
    std::size_t vertex;
    std::size_t depth;  // in `open`, from 1
    std::size_t next_edge;
  };
  std::vector<Frame> path;
  std::vector<std::size_t> open;
  std::vector<std::size_t> lowest(vertices_.size(), unseen);  // the least depth that each vertex is known to reach
  std::vector<bool> is_on_cycle(vertices_.size());
  const auto enter = [&](std::size_t vertex) {
    open.push_back(vertex);
    lowest[vertex] = open.size();
    path.push_back({vertex, open.size(), 0});
  };
  const auto take_component = [&](const Frame& root) {
    for (std::size_t i = root.depth - 1; i < open.size(); ++i) {
      vertices_[open[i]].components[static_cast<std::size_t>(senders)] = root.vertex;
      lowest[open[i]] = done;
      is_on_cycle[open[i]] = open.size() > root.depth;
    }
    open.resize(root.depth - 1);
  };

  for (std::size_t start = 0; start < vertices_.size(); ++start) {
    if (lowest[start] == unseen) enter(start);
    while (!path.empty()) {
      Frame& frame = path.back();
      const Vertex& vertex = vertices_[frame.vertex];
      if (frame.next_edge == vertex.feeders.size() || !vertex.counts_for(senders)) {
        if (lowest[frame.vertex] == frame.depth) take_component(frame);
        path.pop_back();
        continue;
      }
      const auto feeder = static_cast<std::size_t>(vertex.feeders[frame.next_edge].from - vertices_.data());
      if (lowest[feeder] == unseen) {
        enter(feeder);  // and come back to this edge
      } else {
        lowest[frame.vertex] = std::min(lowest[frame.vertex], lowest[feeder]);
        ++frame.next_edge;
      }
    }
  }
  return is_on_cycle;
}

/// Calls `visit(place, open)` once for `start` and for each node or vertex that it adds to `open`, until it
/// returns true. Searches through nodes do not nest, nor do those through vertices.
template <class Place, class Visit>
bool Topology::search(Place& start, Visit visit) {
  const std::uint64_t stamp = ++searches_;
  for (std::vector<Place*> open{&start}; !open.empty();) {
    Place* const place = open.back();
    open.pop_back();
    if (place != nullptr && std::exchange(place->visit, stamp) != stamp && visit(*place, open)) return true;
  }
  return false;
}

/// An unfinished node from which elements can come to the label's teleport, and for which `predicate` holds.
template <class Predicate>
Topology::Vertex* Topology::find_feeder(const Label& label, Senders senders, Predicate predicate) {
  Vertex* found = nullptr;
  search(*vertex_of(label).teleport, [&](Vertex& vertex, std::vector<Vertex*>& open) {
    // A suspect behind a round-robin join gets nothing from the other lanes until the awaited one moves.
    const Channel* const turn =
        senders == Senders::with_suspects && vertex.node != nullptr ? vertex.node->awaited_turn() : nullptr;
    for (Edge& edge : vertex.feeders) {
      Vertex& feeder = *edge.from;
      if (!feeder.counts_for(senders) || (turn != nullptr && edge.channel != turn)) continue;
      if (const Node* const node = feeder.node) {
        if (node == &label || node->state == Node::State::finished || is_ancestor(*node, label)) continue;
        if (predicate(feeder)) {
          found = &feeder;
          std::swap(edge, vertex.feeders.front());  // where the next search meets it at once
          return true;
        }
      }
      open.push_back(&feeder);
    }
    return false;
  });
  return found;
}

/// A feeder that has neither ended nor come to rest on a cycle through the label.
Topology::Vertex* Topology::find_unspent(const Label& label, Senders senders) {
  const Vertex& own = vertex_of(label);
  return find_feeder(label, senders, [&](const Vertex& feeder) {
    return !feeder.is_on_cycle_with(own, senders) || !is_at_rest(*feeder.node);
  });
}

bool Topology::settle(Activity activity) {
  if (is_stale_ && activity == Activity::backlog && now() < next_refresh_) return true;
  refresh();
  for (Label* label : listed_) label->is_listed = !label->is_set_aside && !label->has_ended();
  std::erase_if(listed_, [](const Label* label) { return !label->is_listed; });
  // A label that ends is no longer at rest. So the labels of one cycle end one at a time, the first written first,
  // and the later ones still get what the epilogues behind the earlier ones send.
  if (!std::ranges::is_sorted(listed_, {}, &Label::number)) std::ranges::sort(listed_, {}, &Label::number);
  bool is_stuck = activity == Activity::stuck;
  Label* held_by_suspects = nullptr;
  for (Label* label : listed_) {
    if (label->state != Node::State::idle || label->statement.aborted || !label->is_empty()) continue;
    const bool is_cut = is_cut_off(*label);
    if (awaits_likely_senders(*label, is_cut)) continue;
    // The only way out of a deadlock is taken in any case, so a pipeline of labels needs no search for each.
    if ((is_stuck && listed_.size() == 1) || !awaits_suspects(*label, is_cut)) {
      label->end();
      is_stuck = false;
    } else if (held_by_suspects == nullptr) {
      held_by_suspects = label;
    }
  }
  if (is_stuck && held_by_suspects != nullptr) held_by_suspects->end();
  return false;
}

bool Topology::overrule_suspects(Node& awaited) {
  if (labels_.empty()) return false;
  refresh();
  std::unordered_set<const Node*> blockers;
  search(awaited, [&](Node& next, std::vector<Node*>& open) {
    blockers.insert(&next);
    list_blockers(next, open);
    return false;
  });
  const auto found = std::ranges::find_if(labels_, [&](Label* label) {
    return blockers.contains(label) && !label->has_ended() && label->has_predecessor_ended() && label->is_empty() &&
           label->state == Node::State::idle && !awaits_likely_senders(*label, is_cut_off(*label));
  });
  if (found != labels_.end()) (*found)->end();
  return found != labels_.end();
}

/// Also sets the label aside if only the end of one node can change the answer.
bool Topology::awaits_likely_senders(Label& label, bool is_cut) {
  const Vertex& own = vertex_of(label);
  if (is_cut) {
    const auto is_busy_on_cycle = [&](const Vertex& feeder) {
      return feeder.is_on_cycle_with(own, Senders::likely) && !is_at_rest(*feeder.node);
    };
    return find_feeder(label, Senders::likely, is_busy_on_cycle) != nullptr;
  }
  Vertex* const feeder = find_unspent(label, Senders::likely);
  if (feeder == nullptr) return false;
  // A feeder that is not itself a sender may also be cut off on the way.
  const auto leads_with_it = [&](const Vertex& vertex) {
    return !vertex.feeders.empty() && vertex.feeders.front().from == feeder;
  };
  const bool sends =
      leads_with_it(*own.teleport) || (!label.is_confined() && leads_with_it(hub_of(label.statement, Senders::likely)));
  if (sends && !feeder->is_on_cycle_with(own, Senders::likely) && !label.failure()) {
    feeder->set_aside.push_back(&label);
    label.is_set_aside = true;
  }
  return true;
}

/// A failure does not wait for suspects that anything off the cycle feeds, since that might go on for ever.
bool Topology::awaits_suspects(const Label& label, bool is_cut) {
  const Vertex& own = vertex_of(label);
  const auto is_off_cycle = [&](const Vertex& feeder) { return !feeder.is_on_cycle_with(own, Senders::with_suspects); };
  if (is_cut && find_feeder(label, Senders::with_suspects, is_off_cycle) != nullptr) return false;
  return find_unspent(label, Senders::with_suspects) != nullptr;
}

bool Topology::is_cut_off(const Label& label) {
  const std::exception_ptr failure = label.failure();
  if (!failure || !label.has_predecessor_ended()) return false;
  refresh();
  const auto has_failure_ahead = [&](const Vertex& feeder) {
    return std::ranges::any_of(feeder.node->inputs(), [&](const Channel* input) { return input->failure == failure; });
  };
  return find_feeder(label, Senders::likely, has_failure_ahead) == nullptr &&
         find_feeder(label, Senders::with_suspects, has_failure_ahead) == nullptr;
}

bool Topology::is_called_from_cycle(const Label& label) {
  refresh();
  for (const Context* context = current_context; context != nullptr; context = context->outer) {
    const Node* const caller = context->instance->node;
    if (caller == nullptr || &caller->graph != &label.graph || is_ancestor(*caller, label)) continue;
    if (vertex_of(*caller).is_on_cycle_with(vertex_of(label), Senders::with_suspects)) return true;
  }
  return false;
}

void Topology::report_failure(Node& filter, const std::exception_ptr& failure) {
  if (labels_.empty()) return;
  std::vector<const TeleportState*> known;
  const bool sends_anywhere = filter.list_teleports(known) == Node::Sends::likely;
  if (known.empty() && !sends_anywhere) return;
  for (Label* label : labels_) {
    // A filter around another statement may catch the failure.
    if (&label->statement != &filter.statement || label->has_ended()) continue;
    const bool is_known = std::ranges::find(known, &label->teleport()) != known.end();
    if (!is_known && (!sends_anywhere || label->is_confined())) continue;
    carriers_.push_back({&filter, failure});
    carriers_.push_back({label, failure});
    label->follow_with(failure, /*comes_down_the_stream=*/leads_to(filter, *label));
  }
}

/// Whether a filter's ordinary output leads to the label.
bool Topology::leads_to(Node& filter, const Label& label) {
  return search(filter, [&](const Node& node, std::vector<Node*>& open) {
    for (const Channel* output : node.outputs()) open.push_back(output->consumer);
    return &node == &label;
  });
}

bool Topology::carries(const Statement& statement, std::size_t begin, std::size_t end,
                       const std::exception_ptr& failure) const noexcept {
  return std::ranges::any_of(carriers_, [&](const Carrier& carrier) {
    const Node* node = carrier.node;
    while (node != nullptr && &node->statement != &statement) node = node->statement.parent;
    return carrier.failure == failure && node != nullptr && node->index >= begin && node->index < end;
  });
}

void Topology::list_senders(const Label& label, std::vector<Node*>& senders) {
  refresh();
  search(*vertex_of(label).teleport, [&](const Vertex& vertex, std::vector<Vertex*>& open) {
    if (vertex.node != nullptr) {
      senders.push_back(vertex.node);
    } else {
      for (const Edge& edge : vertex.feeders) open.push_back(edge.from);
    }
    return false;
  });
}

/// Adds the nodes of which one has to act before `node` can go on. Returns false if it goes on by itself.
bool Topology::list_blockers(Node& node, std::vector<Node*>& blockers) {
  if (node.state == Node::State::finished) return true;
  if (node.guest != nullptr) {
    blockers.push_back(node.guest);
  } else if (node.nested != nullptr && node.nested->unfinished > 0) {
    for (const auto& inner : node.nested->nodes) blockers.push_back(inner.get());
  } else if (node.is_resting()) {
    node.list_awaited(blockers);
  } else if (node.wait == Node::Wait::room && node.full_output->is_overfull()) {
    blockers.push_back(node.full_output->consumer);
  } else if ((node.wait == Node::Wait::memory || node.wait == Node::Wait::demand) && node.is_parked()) {
    visit_channels_ahead(node, [&](const Channel& channel) {
      Node& reader = *channel.consumer;
      if (channel.size() > 0 || reader.held_elements() > 0 || (node.wait == Node::Wait::demand && !reader.is_resting()))
        blockers.push_back(&reader);
      return false;
    });
  } else {
    return false;
  }
  return true;
}

Topology::Prospect Topology::prospect_of(Node& node) {
  Prospect prospect = Prospect::stuck;
  search(node, [&](Node& next, std::vector<Node*>& open) {
    if (!list_blockers(next, open))
      prospect = next.has_trait(may_block | may_spin) ? Prospect::doubtful : Prospect::certain;
    return prospect == Prospect::doubtful;
  });
  return prospect;
}

/// Calls `visit` for the channels downstream of a node, until it returns true. It may be used inside a search().
template <class Visit>
bool Topology::visit_channels_ahead(Node& writer, Visit visit) {
  const std::uint64_t stamp = ++searches_;
  for (std::vector<Node*> open{&writer}; !open.empty();) {
    const Node* const node = open.back();
    open.pop_back();
    for (const Channel* output : node->outputs()) {
      if (output->consumer == nullptr || output->type() == nullptr || output->abandoned) continue;
      if (visit(*output)) return true;
      if (std::exchange(output->consumer->visit_ahead, stamp) != stamp) open.push_back(output->consumer);
    }
  }
  return false;
}

bool Topology::has_backlog_ahead(Node& writer, std::size_t least_bytes) {
  constexpr std::size_t enough = 2;
  std::size_t queued = 0;
  std::size_t bytes = 0;
  const Node* last_holder = nullptr;
  return visit_channels_ahead(writer, [&](const Channel& channel) {
    const Node& reader = *channel.consumer;
    // A round-robin join's surplus stays until another branch has caught up, which may take this writer.
    if (reader.awaited_turn() != nullptr) return false;
    const std::size_t count = channel.size();
    // What a join holds back stays until the lane that it waits for has gone on.
    const bool counts_held = reader.held_elements() > 0 && reader.awaited_input() != &channel;
    const std::size_t held = counts_held && std::exchange(last_holder, &reader) != &reader ? reader.held_elements() : 0;
    const bool is_at_work = !reader.is_router() && !reader.is_resting();
    queued += held + count - (is_at_work ? std::min(count, reader.batch_size.load()) : 0);
    bytes += (channel.weight() * (count + held)).most();
    return queued >= enough && bytes >= least_bytes;
  });
}

}  // namespace sluice::detail
