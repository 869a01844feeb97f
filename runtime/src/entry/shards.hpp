// Runs thousands of instances of one filter in a few lanes.
//
// A lane for each would get next to nothing of each batch, and cost kilobytes. So if the filter never waits or leaves,
// a *shard* stands for every instance whose number is its own modulo the number of shards. To the rest of the runtime
// it is one instance of a keyed stage, whose action calls that of the instance that the element is for. The first shard
// runs all the prologues and all the epilogues, which keeps them in order.
#pragma once

#include <sluice/detail/filter.hpp>

#include <atomic>
#include <deque>
#include <vector>

#include "../channel/queue.hpp"

namespace sluice::detail {

class Shards final : private Recipe {
 public:
  /// Whether a replicated stage that deals by key or in turn can run so, and gains by it.
  static bool suit(const Plan& replicas) noexcept;

  explicit Shards(const Plan& replicas);
  Shards(const Shards&) = delete;
  Shards& operator=(const Shards&) = delete;
  ~Shards() { destroy_frames(); }

  /// What to build in the stage's place.
  const Plan& plan() const noexcept { return plan_; }

 private:
  struct Member {
    void* action = nullptr;
    std::coroutine_handle<> frame;
  };

  /// If there are no epilogues, the instances go with the last shard. Until then another may be in an action.
  struct Leave {
    void operator()(Shards* self) const noexcept {
      if (--self->shards_left_ == 0) self->destroy_frames();
    }
  };

  void select(char* elements, std::size_t count, std::uint32_t* results, std::size_t& done);
  Body run_shard(Instance& instance);
  bool run_prologues(const Instance& shard);
  void run_epilogues();
  static void act(Instance& shard);
  void destroy_frames() noexcept;

  const Plan& replicas_;
  Plan plan_;
  Plan call_;
  std::vector<Member> members_;
  std::deque<NumberQueue> numbers_;  // for each shard, the instance of each element that it is dealt
  std::size_t next_in_turn_ = 0;
  Instance shared_;  // what the prologues and epilogues see
  void (*member_act_)(Instance&) = nullptr;
  std::atomic<std::size_t> shards_left_;
};

}  // namespace sluice::detail
