#include "policy.hpp"

#include <algorithm>
#include <vector>

namespace simulation {
namespace {

/// Rings at random, once in `mean` steps on average.
class Bell {
 public:
  Bell(RandomSource& random, std::uint64_t mean) noexcept : random_(random), mean_(mean) {}

  bool rings() noexcept { return random_.below(mean_) == 0; }
  std::string describe() const { return "every " + std::to_string(mean_) + " steps"; }

 private:
  RandomSource& random_;
  std::uint64_t mean_;
};

/// Finds the faults that need several switches close together.
class RandomWalk final : public Policy {
 public:
  explicit RandomWalk(RandomSource& random) noexcept : random_(random), bell_(random, 4U << random.below(7)) {}

  bool interrupts(ThreadId /*running*/, bool has_news) override { return has_news || bell_.rings(); }
  void note_yield(ThreadId /*running*/) override {}
  ThreadId choose(std::span<const ThreadId> ready) override { return ready[random_.below(ready.size())]; }
  std::string describe() const override { return "a random walk that chooses " + bell_.describe(); }

 private:
  RandomSource& random_;
  Bell bell_;
};

/// Finds the faults that need one thread to stand still while others go far. As in PCT (Burckhardt, Kothari, Musuvathi
/// and Nagarakatte), threads get random priorities, the highest runs, and at a few random steps it becomes the lowest.
/// The length of a run is not known in advance, so those steps come at a rate. That also keeps it fair.
class Priorities final : public Policy {
 public:
  explicit Priorities(RandomSource& random) noexcept : random_(random), bell_(random, 16U << random.below(8)) {}

  bool interrupts(ThreadId running, bool has_news) override {
    if (!bell_.rings()) return has_news;
    note_yield(running);
    return true;
  }

  void note_yield(ThreadId running) override { priority_of(running) = --lowest_; }

  ThreadId choose(std::span<const ThreadId> ready) override {
    return std::ranges::max(ready, {}, [this](ThreadId thread) { return priority_of(thread); });
  }

  std::string describe() const override { return "priorities that change " + bell_.describe(); }

 private:
  std::int64_t& priority_of(ThreadId thread) {
    // A new thread can land anywhere among those that have been lowered.
    while (priorities_.size() <= thread)
      priorities_.push_back(lowest_ + static_cast<std::int64_t>(random_.below(2 * priorities_.size() + 2)));
    return priorities_[thread];
  }

  RandomSource& random_;
  Bell bell_;
  std::vector<std::int64_t> priorities_;
  std::int64_t lowest_ = 0;
};

}  // namespace

std::unique_ptr<Policy> Policy::make(RandomSource& random) {
  if (random.below(2) == 0) return std::make_unique<RandomWalk>(random);
  return std::make_unique<Priorities>(random);
}

}  // namespace simulation
