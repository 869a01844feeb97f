// Parallel loops: `iota(…) => sink()+`, and the same with `each` over an array. They need no graph and no channel.
//
// Each instance of the sink has a share of the index range, which is the same in each run and so stays in its core's
// cache. It takes chunks from the front of that. One that has run out steals the back half of another's. If nothing is
// left to steal while another's chunk is long overdue, it cuts that chunk short behind the action that is running.
#include <sluice/detail/abi.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "../support/invariant.hpp"
#include "../telemetry/gauge.hpp"
#include "../tuning/grain.hpp"
#include "context.hpp"
#include "runtime.hpp"
#include "task_board.hpp"
#include "tracker.hpp"

namespace sluice::detail {
namespace {

constexpr Position no_failure = ~Position{0};

// In nanoseconds.
constexpr double shortest_chunk = 1000;
constexpr double shortest_parallel_loop = 3000;
constexpr double guess_for_brief_action = 1;

constexpr Nanoseconds overdue_chunk = 4 * batch_time;

class ParallelLoop;

struct alignas(cache_line) Share : LoopShare {
  // The mutex guards these.
  Mutex mutex;
  Position end = 0;                // of the chunk; a thief may lower it, after it has stopped the tracker
  Atomic<Position> unclaimed = 0;  // so many indices up to `last` are in no chunk yet
  Position last = 0;
  Atomic<Time> chunk_started = never;  // while it runs a chunk

  ParallelLoop* loop = nullptr;
  Position chunk_first = 0;
  double nanoseconds = 0;  // for an element, or 0 while that is unknown
  Position largest_chunk = 1;
  Context context;
  Cancellation cancellation;
  Latch latch;
  std::exception_ptr failure;
  Gauge gauge;
};

class ParallelLoop final : public Forkable {
 public:
  /// The spares have no range at first. They get threads if the actions turn out to block.
  ParallelLoop(const LoopPlan& plan, StageRecord& head, std::size_t workers, std::size_t spares)
      : Forkable(workers + spares, 0),
        plan_(plan),
        head_(head),
        storage_(std::make_unique<Share[]>(count())),
        shares_(storage_.get(), count()) {
    const double nanoseconds = head.loop_nanoseconds.load(std::memory_order_relaxed);
    const auto boundary = [&](std::size_t index) {
      return (plan.length / workers * index) + std::min<Position>(index, plan.length % workers);
    };
    for (std::size_t i = 0; i < count(); ++i) {
      Share& share = shares_[i];
      share.loop = this;
      share.last = boundary(std::min(i + 1, workers));
      share.unclaimed = share.last - boundary(std::min(i, workers));
      share.nanoseconds = (nanoseconds == 0 && plan.is_brief ? guess_for_brief_action : nanoseconds) *
                          static_cast<double>(plan.actions);
      if (share.nanoseconds > 0) share.largest_chunk = plan.length;
      // As for any statement, only a failure reaches it, and only from the filter in whose body it stands.
      if (plan.is_in_body) share.cancellation.inherit_failure_of(*current_context->cancellation);
      share.context = {&share.instance, current_context,     &share.cancellation,      &share.failure,
                       &share.latch,    static_cast<int>(i), static_cast<int>(count())};
      share.context.origin = this;
    }
  }

  void run(std::size_t piece) noexcept override {
    Share& share = shares_[piece];
    if (!next_chunk(share) && (piece > 0 || is_stopped_)) return;
    if (plan_.is_observed) {
      share.gauge.attach(&head_, nullptr);
      share.instance.observed = &head_;
      share.gauge.open(now());
      share.gauge.start(now(), 0);
    }
    {
      const ContextScope scope(share.context);
      plan_.run(plan_, share);
    }
    if (share.failure) fail(share);
    if (!plan_.is_observed) return;
    share.gauge.stop(now(), 0);
    share.gauge.close(now());
  }

  /// Sets the share's `next` and `end`. Returns false if there is nothing left for it.
  bool next_chunk(Share& share) noexcept {
    const Time time = now();
    measure(share, time);
    while (!share.cancellation.requested() && !take_chunk(share, time)) {
      // A share that fail() has cancelled must not steal elements that come before the failure.
      if (share.cancellation.requested() || !find_range(share)) return false;
    }
    return !share.cancellation.requested();
  }

  /// For `[[sluice::stop]]`. Any thread may call it.
  void stop() noexcept {
    is_stopped_ = true;
    for (Share& share : shares_) {
      std::stop_source stop = share.cancellation.request(Cancellation::Cause::failure);
      {
        const std::lock_guard lock(share.mutex);
        ask_to_stop(share.tracker);
      }
      stop.request_stop();
    }
  }

  /// Runs the epilogues in order, unless the loop has failed. Then it throws what a sequential loop would have.
  void finish() {
    std::exception_ptr failure = is_stopped_ ? std::make_exception_ptr(Stopped()) : nullptr;
    for (Share& share : shares_) {
      if (share.failure && share.chunk_first == failed_at_) failure = share.failure;
    }
    for (Share& share : shares_) {
      if (!share.instance.frame) continue;
      const ContextScope scope(share.context);
      failure || share.cancellation.is_due_to_failure() ? share.instance.frame.destroy()
                                                        : share.instance.frame.resume();
      if (!failure) failure = share.failure;
    }
    const auto measured = static_cast<float>(shares_[0].nanoseconds / static_cast<double>(plan_.actions));
    const float known = head_.loop_nanoseconds.load(std::memory_order_relaxed);
    if (measured > 1.25F * known || known > 1.25F * measured) head_.loop_nanoseconds = measured;
    if (failure) std::rethrow_exception(failure);
  }

 private:
  static void measure(Share& share, Time time) noexcept {
    const Position done = share.next - share.chunk_first;
    if (share.chunk_started.load() == never || done == 0) return;
    const double each = static_cast<double>((time - share.chunk_started.load()).count()) / static_cast<double>(done);
    share.nanoseconds = share.nanoseconds > 0 ? (share.nanoseconds + each) / 2 : each;
    share.largest_chunk = std::max(share.largest_chunk, 8 * done);
    tally(Statistic::batches);
  }

  /// Half of what is left, so that the chunks get shorter towards the end, where the shares even out.
  static Position chunk_length(const Share& share, Position left) noexcept {
    const double each = std::max(share.nanoseconds, 0.01);
    const double time =
        std::clamp(each * static_cast<double>(left) / 2, shortest_chunk, static_cast<double>(batch_time.count()));
    return std::clamp<Position>(static_cast<Position>(time / each), 1, std::min(left, share.largest_chunk));
  }

  bool take_chunk(Share& share, Time time) noexcept {
    const std::lock_guard lock(share.mutex);
    // After a cut, the action that the thief took to be running may not have begun.
    if (share.next == share.end) {
      const Position left = share.unclaimed;
      const Position length = left > 0 && share.last - left < failed_at_ ? chunk_length(share, left) : 0;
      share.next = share.last - left;
      share.end = share.next + length;
      share.unclaimed = length > 0 ? left - length : 0;
    }
    share.chunk_first = share.next;
    share.chunk_end = share.end;
    share.tracker.progress = share.next;
    share.tracker.must_stop = false;
    share.chunk_started = share.next < share.end ? std::max(time, recent_time) : never;
    return share.next < share.end;
  }

  /// Gives a share that has run out some of another's range. Returns false if the loop can do without it.
  bool find_range(Share& thief) noexcept {
    const Pool* const pool = count() > 1 ? &Runtime::get().pool : nullptr;
    for (const Time start = update_time(); pool != nullptr; update_time()) {
      // A little work is quicker done where its data is, unless it is still there after that time.
      const double least = static_cast<double>((recent_time - start).count()) < shortest_chunk ? shortest_chunk : 0;
      bool may_come_free = false;
      for (std::size_t i = 1; i < count(); ++i) {
        Share& victim = shares_[(static_cast<std::size_t>(&thief - shares_.data()) + i) % count()];
        const Position left = victim.unclaimed;
        const Time started = victim.chunk_started;
        const bool is_worth_it = started == never || thief.nanoseconds * static_cast<double>(left) >= least;
        if (left > 0 && is_worth_it && steal_half(victim, thief)) return true;
        const bool is_watched = !plan_.is_brief && started != never;
        const bool is_overdue = is_watched && recent_time - started > overdue_chunk;
        if (is_overdue && cut_chunk(victim, thief)) return true;
        may_come_free = may_come_free || left > 0 || (is_watched && !is_overdue);
      }
      if (!may_come_free || pool->must_yield_when_idle()) break;
      recent_time - start < spin_time ? relax_cpu() : yield_cpu();
    }
    return false;
  }

  static void give(Share& thief, Position first, Position last) noexcept {
    const std::lock_guard lock(thief.mutex);
    thief.last = last;
    thief.unclaimed = last - first;
  }

  static bool steal_half(Share& victim, Share& thief) noexcept {
    std::unique_lock lock(victim.mutex);
    const Position count = (victim.unclaimed + 1) / 2;
    const Position last = std::exchange(victim.last, victim.last - count);
    victim.unclaimed = victim.unclaimed - count;
    lock.unlock();
    give(thief, last - count, last);
    return count > 0;
  }

  static bool cut_chunk(Share& victim, Share& thief) noexcept {
    std::unique_lock lock(victim.mutex);
    if (victim.chunk_started.load() == never || progress_of(victim.tracker) + 1 >= victim.end) return false;
    const std::optional<Position> running = stop_and_find(victim.tracker);
    if (!running || *running + 1 >= victim.end) return false;
    const Position last = std::exchange(victim.end, *running + 1);
    lock.unlock();
    give(thief, *running + 1, last);
    thief.largest_chunk = 1;  // these elements are not like the ones that it has measured
    thief.nanoseconds = 0;
    return true;
  }

  /// The elements before the failing one still get their actions. Chunks do not overlap, so their starts give the
  /// order.
  void fail(Share& failed) noexcept {
    if (!failed.instance.frame) failed.chunk_first = 0;  // in its prologue
    for (Position known = failed_at_; failed.chunk_first < known; known = failed_at_)
      failed_at_.compare_exchange(known, failed.chunk_first);
    for (Share& share : shares_) {
      std::unique_lock lock(share.mutex);
      if (&share == &failed) share.chunk_started = never;
      if (share.chunk_started.load() == never || progress_of(share.tracker) < failed_at_) continue;
      ask_to_stop(share.tracker);
      std::stop_source stop = share.cancellation.request(Cancellation::Cause::failure);
      lock.unlock();
      stop.request_stop();
    }
  }

  const LoopPlan& plan_;
  StageRecord& head_;
  std::unique_ptr<Share[]> storage_;
  std::span<Share> shares_;
  Atomic<Position> failed_at_ = no_failure;
  Atomic<bool> is_stopped_ = false;
};

std::size_t count_workers(const LoopPlan& plan, const StatementRecord& record, const StageRecord& head) {
  const double known = head.loop_nanoseconds.load(std::memory_order_relaxed);
  const double expected = (known > 0 ? known : guess_for_brief_action) * static_cast<double>(plan.length) *
                          static_cast<double>(plan.actions);
  // Only a brief action is certain to cost what it did the last time.
  if (record.mode->value() == Knob::sequential ||
      (plan.is_brief && expected < shortest_parallel_loop && chaos() == nullptr))
    return 1;
  const int threads = std::min(Session::get().own_threads(), settings().parallelism());
  return static_cast<std::size_t>(std::clamp<Position>(plan.length, 1, static_cast<Position>(threads)));
}

}  // namespace

bool next_chunk(LoopShare& share) noexcept {
  auto& own = static_cast<Share&>(share);
  return own.loop->next_chunk(own);
}

void run_loop(LoopPlan& plan, const Options& options) {
  StatementRecord* const record = Session::record_of(options.site);
  plan.is_observed = record->is_observed;
  StageRecord& head = plan.is_observed ? link_chain(*record, 0, options.site->stage_count) : *record->find(0);
  const std::size_t workers = count_workers(plan, *record, head);
  const bool has_spares =
      (plan.traits & may_block) != 0 && record->mode->value() == Knob::parallel && plan.length > workers;
  refresh(head.copies, static_cast<int>(workers));
  ParallelLoop loop(plan, head, workers, has_spares ? workers : 0);
  {
    const auto stop = [&loop] { loop.stop(); };
    std::optional<std::stop_callback<decltype(stop)>> listener;
    if (options.stop_token != nullptr) listener.emplace(*static_cast<const std::stop_token*>(options.stop_token), stop);
    loop.count() > 1 ? fork_and_join(loop) : loop.run(0);
  }
  if (current_context == nullptr) Runtime::note_outermost_end();
  loop.finish();
}

}  // namespace sluice::detail
