#include "portal.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "filter_node.hpp"

namespace sluice::detail {
namespace {

/// Ordinary elements enter an empty channel only, and this many at most, so teleported ones can overtake.
constexpr std::size_t most_ordinary_at_once = 32;

}  // namespace

TeleportHandle::TeleportHandle() : state_(new TeleportState) {}

TeleportHandle::TeleportHandle(const TeleportHandle& other) noexcept : state_(other.state_) {
  state_->handles.fetch_add(1, std::memory_order_relaxed);
}

TeleportHandle& TeleportHandle::operator=(const TeleportHandle& other) noexcept {
  if (this != &other) {
    TeleportHandle copy(other);
    std::swap(state_, copy.state_);
  }
  return *this;
}

TeleportHandle::~TeleportHandle() {
  if (state_->handles.fetch_sub(1, std::memory_order_acq_rel) == 1) delete state_;
}

bool send(TeleportState& teleport, void* element) {
  const std::lock_guard lock(teleport.mutex);
  if (teleport.portal == nullptr) throw Error("a filter sent to a teleport that labels nothing");
  teleport.portal->accept(element);
  return !cancelled();
}

Portal::Portal(Statement& owner, const Plan& plan, Channel* predecessor, Channel& queue, Channel& output)
    : Mover(owner),
      teleport_(*plan.teleport),
      convert_(plan.construct),
      inputs_{&queue, predecessor},
      output_(&output) {
  queue.consumer = this;
  const std::lock_guard lock(teleport_.mutex);
  if (teleport_.portal != nullptr) throw Error("a statement labelled a teleport that is in use");
  teleport_.portal = this;
}

void Portal::unlabel() noexcept {
  const std::lock_guard lock(teleport_.mutex);
  teleport_.portal = nullptr;
}

void Portal::accept(void* element) {
  Channel& channel = queue();
  Lock lock(graph.mutex);
  if (channel.closed && !failure()) throw Error("a filter sent to a teleport whose input has ended");
  if (channel.closed || channel.abandoned || (is_cut_off() && !is_called_from_cycle())) return;
  channel.ensure_slot();
  char* const slot = channel.reserve(1);
  if (channel.type()->move == nullptr) {
    std::memcpy(slot, element, channel.type()->size);
  } else {
    lock.unlock();
    try {
      channel.type()->move(slot, element);
    } catch (...) {
      lock.lock();
      channel.drop_reservations();
      throw;
    }
    lock.lock();
  }
  channel.publish(1);
  if (!launched_) return;
  if (!output_->is_full()) nudge();
  graph.recruit();
}

void Portal::launch() {
  graph.watch(*this);
  launched_ = true;
  Mover::launch();
}

void Portal::advance(Lock& lock) {
  queue().look();
  plan_move(queue(), *output_, queue().unclaimed(), convert_);
  Channel* const ordinary = predecessor();
  if (ordinary != nullptr && !ordinary->abandoned && queue().size() == 0 && output_->size() == 0) {
    ordinary->look();
    plan_move(*ordinary, *output_, most_ordinary_at_once);
  }
  if (carry_out(lock)) return nudge();
  if (!queue().is_exhausted()) return;
  close_down(lock, failure());
}

void Portal::list_awaited(std::vector<Node*>& awaited) const {
  const bool holds_back =
      output_->size() > 0 && (queue().size() > 0 || (predecessor() != nullptr && predecessor()->size() > 0));
  if (holds_back) return awaited.push_back(output_->consumer);
  if (predecessor() != nullptr) awaited.push_back(predecessor()->producer);
  for (const Feeder& feeder : feeders_) awaited.push_back(feeder.node);
}

void Portal::find_senders() {
  senders_.clear();
  for (const Statement& other : graph.statements()) {
    for (const auto& node : other.nodes) {
      if (const Sends sends = node->sends_to(teleport_, statement); sends != Sends::never)
        senders_.emplace_back(node.get(), sends);
    }
  }
}

void Portal::list_senders(std::vector<Node*>& senders, Sends least) const {
  for (const auto& [node, sends] : senders_) {
    if (sends >= least) senders.push_back(node);
  }
}

/// Whether `node` is a filter whose body is running this portal's statement.
bool Portal::is_ancestor(const Node& node) const noexcept {
  return node.nested != nullptr && statement.is_within(*node.nested);
}

/// Stamps the nodes that this portal's elements can reach, through channels and teleports.
void Portal::visit_downstream(std::uint64_t search) {
  std::vector<std::pair<Node*, Node*>> sends;  // from a filter to a portal
  std::vector<Node*> open;
  for (Node* portal : graph.watched()) {
    portal->list_senders(open, Sends::conceivably);
    for (Node* sender : std::exchange(open, {})) sends.emplace_back(sender, portal);
  }
  std::ranges::sort(sends);
  for (open = {this}; !open.empty();) {
    Node* const node = open.back();
    open.pop_back();
    if (node == nullptr || std::exchange(node->visit, search) == search) continue;
    for (const Channel* output : node->outputs()) open.push_back(output->consumer);
    if (node->statement.entry != nullptr && !is_ancestor(*node->statement.parent)) {
      open.push_back(node->statement.parent);
    }
    for (const auto& send : std::ranges::equal_range(sends, node, {}, &std::pair<Node*, Node*>::first)) {
      open.push_back(send.second);
    }
  }
}

/// The nodes from which elements can come to this portal's teleport, through senders that are so likely.
std::vector<Node*> Portal::find_upstream(Sends least) {
  std::vector<Node*> found;
  const std::uint64_t search = graph.start_search();
  visit = search;
  std::vector<Node*> open;
  for (list_senders(open, least); !open.empty();) {
    Node* const node = open.back();
    open.pop_back();
    if (node == nullptr || is_ancestor(*node) || std::exchange(node->visit, search) == search) continue;
    found.push_back(node);
    for (const Channel* input : node->inputs()) open.push_back(input->producer);
    open.push_back(node->statement.parent);
    node->list_senders(open, least);
  }
  return found;
}

void Portal::on_reshaped() {
  feeders_.clear();
  if (state == State::finished) return;
  const std::vector<Node*> conceivable = find_upstream(Sends::conceivably);
  const std::vector<Node*> likely = find_upstream(Sends::likely);
  const std::uint64_t downstream = graph.start_search();
  visit_downstream(downstream);
  for (Node* node : conceivable) feeders_.push_back({node, node->visit == downstream});
  // The order of a join is not given up on a mere suspicion.
  for (Node* node : likely) {
    if (node->visit == downstream) node->join_first_come();
  }
}

/// The failure that the merged stream is to end with, if any has come.
std::exception_ptr Portal::failure() const noexcept {
  return predecessor() != nullptr && predecessor()->failure ? predecessor()->failure : failure_;
}

bool Portal::has_predecessor_ended() const noexcept {
  return predecessor() == nullptr || predecessor()->is_exhausted() || predecessor()->abandoned;
}

/// Whether a failure has come, and has been through all the senders that it was on its way to. Those that are
/// left will be cancelled when it has gone on from here, so only the cycle is still listened to.
bool Portal::is_cut_off() const {
  const std::exception_ptr failed = failure();
  const auto has_failure_ahead = [&](const Feeder& feeder) {
    const auto carries_it = [&](const Channel* input) { return input->failure == failed; };
    return feeder.node->state != State::finished && std::ranges::any_of(feeder.node->inputs(), carries_it);
  };
  return failed && has_predecessor_ended() && std::ranges::none_of(feeders_, has_failure_ahead);
}

bool Portal::is_called_from_cycle() const {
  for (const Context* context = current_context; context != nullptr; context = context->outer) {
    const auto is_caller = [&](const Feeder& feeder) {
      return feeder.is_on_cycle && feeder.node == context->instance->node;
    };
    if (std::ranges::any_of(feeders_, is_caller)) return true;
  }
  return false;
}

/// Ends the teleport once nothing can reach it any more.
bool Portal::unstick() {
  if (queue().closed || queue().size() + queue().reserved() > 0 || !has_predecessor_ended()) return false;
  const bool waits_for_all = !is_cut_off();
  const auto is_spent = [&](const Feeder& feeder) {
    const Node& node = *feeder.node;
    if (node.state == State::finished) return true;
    if (!feeder.is_on_cycle) return !waits_for_all;
    if (node.nested != nullptr && node.nested->entry != nullptr) return node.nested->unfinished > 0;
    return node.is_resting() && node.is_starved();
  };
  if (std::ranges::all_of(feeders_, is_spent)) {
    queue().closed = true;
    nudge();
  }
  return false;
}

/// What a failed sender has sent is still processed, and the failure follows it.
void Portal::on_failure_of(Node& filter, const std::exception_ptr& failure) {
  if (state == State::finished || queue().closed || filter.sends_to(teleport_, statement) != Sends::likely) return;
  // A filter around the statement may catch the failure.
  if (&filter.statement != &statement) return;
  failure_ = failure;
  graph.carriers.push_back({&filter, failure});
  graph.carriers.push_back({this, failure});
  if (predecessor() != nullptr && !is_behind(filter)) graph.abandon(*predecessor());
}

/// Whether a filter's ordinary output leads here, so that its failure is on the way.
bool Portal::is_behind(Node& filter) {
  const std::uint64_t search = graph.start_search();
  for (std::vector<Node*> open{&filter}; !open.empty();) {
    Node* const node = open.back();
    open.pop_back();
    if (node == nullptr || std::exchange(node->visit, search) == search) continue;
    for (const Channel* output : node->outputs()) open.push_back(output->consumer);
  }
  return visit == search;
}

}  // namespace sluice::detail
