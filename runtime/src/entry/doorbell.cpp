#include <sluice/detail/doorbell.hpp>

#include "../nodes/work_node.hpp"

namespace sluice::detail {

/// A thread that sleeps until the deadline. Moving that on costs no system call, since it looks again when it wakes.
class Doorbell::Timer {
 public:
  explicit Timer(const Doorbell& bell) : bell_(bell) {
    const auto main = [](void* self) -> void* { return static_cast<Timer*>(self)->run(), nullptr; };
    if (const int error = start_thread(thread_, main, this)) throw thread_error(error);
  }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  ~Timer() {
    is_over_ = true;
    wake();
    join_thread(thread_);
  }

  void set(Time deadline) noexcept {
    if (deadline_.exchange(deadline) == never) wake();
  }

 private:
  void wake() noexcept {
    ++changes_;
    futex_wake(&changes_);
  }

  void run() noexcept {
    for (std::uint32_t seen = changes_; !is_over_; seen = changes_) {
      Time deadline = deadline_;
      if (now() < deadline) {
        futex_wait(changes_, seen, deadline);
      } else if (deadline_.compare_exchange_strong(deadline, never)) {
        bell_.ring();
      }
    }
  }

  const Doorbell& bell_;
  pthread_t thread_{};
  std::atomic<Time> deadline_ = never;
  std::atomic<std::uint32_t> changes_ = 0;
  std::atomic<bool> is_over_ = false;
};

Doorbell::Doorbell(bool (*answer)(const void*), const void* context) noexcept
    : node_(static_cast<WorkNode*>(current_context->instance->node)) {
  SLUICE_ASSERT(node_ != nullptr && node_->has_trait(has_work_block) && !node_->has_trait(own_thread));
  node_->bell.answer = answer;
  node_->bell.context = context;
}

Doorbell::~Doorbell() {
  delete timer_;
  node_->bell.answer = nullptr;
}

void Doorbell::ring() const noexcept {
  node_->graph.from_outside([this] { node_->ring(); });
}

void Doorbell::ring_after(std::int64_t nanoseconds) {
  if (timer_ == nullptr) timer_ = new Timer(*this);
  timer_->set(now() + Nanoseconds(nanoseconds));
  node_->outputs()[0]->stamp(node_->birth);
  node_->stamps_itself = true;
}

void Doorbell::ring_on_demand() const noexcept { node_->graph.decouple_at(*node_); }

std::size_t Doorbell::demand() const noexcept {
  const Channel& output = *node_->outputs()[0];
  const Lock lock(node_->graph.stripes, *node_->stripe, Lock::own_stripe);
  return output.size() == 0 ? std::min<std::size_t>(output.consumer->batch_size, output.capacity()) : 0;
}

void Doorbell::count_dropped() const noexcept {
  if (StageRecord* const stage = node_->gauge.observed_stage()) ++stage->dropped;
}

}  // namespace sluice::detail
