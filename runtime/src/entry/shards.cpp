#include "shards.hpp"

#include <bit>
#include <memory>
#include <optional>

#include "../sched/context.hpp"
#include "../sched/runtime.hpp"

namespace sluice::detail {
namespace {

/// A power of two, with some to spare for keys that are not spread evenly.
std::size_t count_shards() noexcept { return std::bit_ceil(2 * static_cast<std::size_t>(settings().parallelism())); }

/// The calling shard's context, for one of its instances.
Context context_for(Instance& instance, std::size_t number, std::size_t count) noexcept {
  Context context = *current_context;
  context.instance = &instance;
  context.replica_index = static_cast<int>(number);
  context.replica_count = static_cast<int>(count);
  return context;
}

}  // namespace

bool Shards::suit(const Plan& replicas) noexcept {
  constexpr unsigned obstacles = may_leave | may_be_closed | waiting_traits | own_thread | is_remote;
  const Recipe* const recipe = replicas.first->kind == Plan::Kind::call ? replicas.first->recipe : nullptr;
  if (recipe == nullptr || recipe->adapters != nullptr ||
      (recipe->traits & (obstacles | has_plain_body)) != has_plain_body)
    return false;
  return chaos() != nullptr ? replicas.count > 1 && chaos()->below(2) == 0
                            : std::cmp_greater(replicas.count, 4 * count_shards());
}

Shards::Shards(const Plan& replicas)
    : Recipe{replicas.first->recipe->traits & ~(is_anonymous | has_plain_body)},
      replicas_(replicas),
      plan_(replicas),
      call_(*replicas.first),
      members_(static_cast<std::size_t>(replicas.count)),
      numbers_(std::min(count_shards(), std::bit_floor(members_.size()))),
      shards_left_(numbers_.size()) {
  call_.recipe = this;
  call_.start = [](Recipe& self, Instance& instance) { static_cast<Shards&>(self).run_shard(instance); };
  plan_.first = plan_.last = &call_;
  plan_.count = static_cast<long>(numbers_.size());
  plan_.split = Plan::Split::keyed;
  plan_.key = this;
  plan_.select_lanes = [](void* self, void* elements, std::size_t count, std::size_t /*lanes*/, std::uint32_t* results,
                          std::size_t& done) {
    static_cast<Shards*>(self)->select(static_cast<char*>(elements), count, results, done);
  };
}

/// Finds each element's instance, tells that to its shard, and gives the split the shard.
void Shards::select(char* elements, std::size_t count, std::uint32_t* results, std::size_t& done) {
  std::size_t known = 0;
  std::exception_ptr failure;
  try {
    if (replicas_.split == Plan::Split::keyed)
      replicas_.select_lanes(replicas_.key, elements, count, members_.size(), results, known);
  } catch (...) {
    failure = std::current_exception();
  }
  for (; replicas_.split == Plan::Split::in_turn && known < count; ++known) {
    results[known] = static_cast<std::uint32_t>(next_in_turn_);
    if (++next_in_turn_ == members_.size()) next_in_turn_ = 0;
  }

  struct Cursor {
    std::span<std::uint32_t> slots;
    std::size_t filled = 0;
  };
  std::vector<Cursor> cursors(numbers_.size());
  const auto mask = static_cast<std::uint32_t>(cursors.size() - 1);
  for (std::size_t i = 0; i < known; ++i) {
    const std::uint32_t shard = results[i] & mask;
    Cursor& cursor = cursors[shard];
    if (cursor.filled == cursor.slots.size()) {
      numbers_[shard].publish(cursor.filled);
      cursor = {numbers_[shard].reserve()};
    }
    cursor.slots[cursor.filled++] = std::exchange(results[i], shard);
  }
  for (std::size_t shard = 0; shard < cursors.size(); ++shard) numbers_[shard].publish(cursors[shard].filled);
  done = known;
  if (failure) std::rethrow_exception(failure);
}

Body Shards::run_shard(Instance& instance) {
  const std::unique_ptr<Shards, Leave> guard(this);
  const bool is_first = current_context->replica_index == 0;
  if (is_first && !run_prologues(instance)) co_return;
  instance.action = this;
  instance.act = act;
  const AwaitEndOfInput end_of_input{{}, &instance.frame};
  co_await end_of_input;
  if (is_first) run_epilogues();
}

/// Returns false if one has failed or was cancelled.
bool Shards::run_prologues(const Instance& shard) {
  shared_.outlet = shard.outlet;
  for (std::size_t number = 0; number < members_.size(); ++number) {
    const Context context = context_for(shared_, number, members_.size());
    const ContextScope scope(context);
    shared_.act = nullptr;
    replicas_.first->start(*replicas_.first->recipe, shared_);
    if (shared_.act == nullptr) return false;
    members_[number] = {shared_.action, std::exchange(shared_.frame, nullptr)};
  }
  member_act_ = shared_.act;
  return true;
}

void Shards::run_epilogues() {
  for (std::size_t number = 0; number < members_.size() && !has_failed() && !cancelled(); ++number) {
    const Context context = context_for(shared_, number, members_.size());
    const ContextScope scope(context);
    std::exchange(members_[number].frame, nullptr).resume();
  }
}

void Shards::act(Instance& shard) {
  constexpr std::size_t look_ahead = 8;
  Shards& self = *static_cast<Shards*>(shard.action);
  NumberQueue& numbers = self.numbers_[static_cast<std::size_t>(current_context->replica_index)];
  const std::size_t size = self.replicas_.input->size;
  Instance member;
  member.outlet = shard.outlet;
  Context context = context_for(member, 0, self.members_.size());
  const ContextScope scope(context);

  Batch& batch = shard.batch;
  const auto must_stop = [&] {
    return batch.tracker != nullptr && __atomic_load_n(&batch.tracker->must_stop, __ATOMIC_RELAXED);
  };
  numbers.look();
  do {
    const std::span<const std::uint32_t> next = numbers.peek(static_cast<std::size_t>(batch.end - batch.next) / size);
    std::size_t done = 0;
    for (; done < next.size() && (done == 0 || !must_stop()); ++done) {
      if (done + look_ahead < next.size()) __builtin_prefetch(self.members_[next[done + look_ahead]].action, 1);
      context.replica_index = static_cast<int>(next[done]);
      member.action = self.members_[next[done]].action;
      member.batch = {.next = batch.next, .end = batch.next + size, .is_in_channel = true, .tracker = batch.tracker};
      batch.next += size;
      batch.interrupted = true;  // as it stays if the action throws
      self.member_act_(member);
      if (member.batch.interrupted) return;
      batch.interrupted = false;
    }
    numbers.release(done);
  } while (batch.next != batch.end && !must_stop());
  batch.returned = false;
}

void Shards::destroy_frames() noexcept {
  for (std::size_t number = 0; number < members_.size(); ++number) {
    if (!members_[number].frame) continue;
    std::optional<Context> context;
    std::optional<ContextScope> scope;
    if (current_context != nullptr) scope.emplace(context.emplace(context_for(shared_, number, members_.size())));
    std::exchange(members_[number].frame, nullptr).destroy();
  }
}

}  // namespace sluice::detail
