// What the process knows of each statement and stage of the source, over all their runs. Records are never freed.
#pragma once

#include <sluice/detail/site.hpp>

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <string>

#include "../search/bandit.hpp"
#include "../support/sync.hpp"
#include "histogram.hpp"
#include "knob.hpp"

namespace sluice::detail {

/// The work that something has done.
struct Work {
  Nanoseconds busy{};  // in the program's own code, blocked or not
  std::uint64_t elements = 0;
  std::uint64_t batches = 0;
  std::uint64_t pushes = 0;

  friend Work operator-(const Work& later, const Work& earlier) noexcept {
    return {later.busy - earlier.busy, later.elements - earlier.elements, later.batches - earlier.batches,
            later.pushes - earlier.pushes};
  }
};

/// Adds up work from any thread.
class alignas(64) Meter {
 public:
  void add_time(Nanoseconds time) noexcept { busy_.fetch_add(time.count()); }
  void add_pushes(std::uint64_t count) noexcept { pushes_.fetch_add(count); }
  void add_batch(std::uint64_t elements) noexcept {
    elements_.fetch_add(elements);
    batches_.fetch_add(1);
  }

  Work read() const noexcept { return {Nanoseconds(busy_.load()), elements_.load(), batches_.load(), pushes_.load()}; }

 private:
  Atomic<Nanoseconds::rep> busy_ = 0;
  Atomic<std::uint64_t> elements_ = 0;
  Atomic<std::uint64_t> batches_ = 0;
  Atomic<std::uint64_t> pushes_ = 0;
};

/// Stores only what is new, so that many threads can keep the value in their caches.
template <class T>
void refresh(std::atomic<T>& known, T value) noexcept {
  if (known.load(std::memory_order_relaxed) != value) known.store(value, std::memory_order_relaxed);
}

/// A process of an MPI job.
struct Rank {
  std::string host;
  int threads = 1;
};

/// What a stage has done on a rank other than 0.
struct RemoteWork {
  Work work;
  std::uint64_t sent_bytes = 0;  // to that rank
  std::uint64_t received_bytes = 0;
};

struct StageRecord {
  Meter meter;  // of a `+`, all that runs inside it
  std::string name;
  StageInfo info;  // without its texts, which may be in a library that is unloaded

  // Its parameters, or null.
  Knob* batch = nullptr;
  Knob* fuse = nullptr;
  Knob* replicas = nullptr;
  Knob* alternative = nullptr;
  std::unique_ptr<Bandit> bandit;  // guarded by the session's lock for choices
  std::atomic<bool> has_complained = false;
  std::atomic<bool> blocks = false;  // as one of very many instances has last found

  std::atomic<float> loop_nanoseconds = 0;  // for each element, when it last ran in a parallel loop

  // As the latest run has built it.
  std::atomic<int> copies = 0;
  std::atomic<StageRecord*> group = nullptr;  // the innermost `+` around it whose replicas can vary
  std::atomic<bool> varies = false;           // it is such a `+`
  std::atomic<int> lanes = 0;                 // of such a `+`, those at rest too
  std::atomic<bool> has_input = false;
  std::atomic<bool> has_output = false;

  // Only if a report is wanted.
  std::atomic<std::uint64_t> instances = 0;
  std::atomic<std::uint64_t> dropped = 0;      // by `latest`
  std::atomic<Nanoseconds::rep> lifetime = 0;  // the ends of its instances less their starts
  std::atomic<int> alive = 0;
  std::atomic<std::size_t> bytes = 0;       // the most of its output that has waited, summed over the living instances
  std::atomic<std::size_t> peak_bytes = 0;  // the largest that that sum has been
  std::atomic<StageRecord*> inlined_into = nullptr;  // the first call of its chain, if that is another
  std::atomic<StageRecord*> next_inlined = nullptr;  // the call behind it in its chain
  std::map<int, RemoteWork> ranks;                   // guarded by the session's lock

  bool is_call() const noexcept { return info.kind == StageInfo::call; }
};

/// How long the elements of a statement with `[[sluice::latency]]` have taken.
struct LatencyRecord {
  std::atomic<Nanoseconds::rep> goal = 0;  // of the latest run
  std::atomic<std::uint64_t> late = 0;
  Histogram times;
};

struct StatementRecord {
  Knob* mode = nullptr;
  bool is_observed = false;  // a report or a trace is wanted
  std::deque<StageRecord> stages;
  std::unique_ptr<LatencyRecord> latency;  // only if it is observed; guarded by the session's lock

  /// Null for a number that the compiler has not given.
  StageRecord* find(int stage) noexcept {
    return stage >= 0 && static_cast<std::size_t>(stage) < stages.size() ? &stages[stage] : nullptr;
  }
};

}  // namespace sluice::detail
