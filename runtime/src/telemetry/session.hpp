// The tuning and the telemetry of one process, from the first statement to the files that it writes at its end.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "../tuning/tuner.hpp"
#include "journal.hpp"
#include "trace.hpp"

namespace sluice::detail {

/// Each function takes the locks that it needs. They are the last to be taken.
class Session {
 public:
  /// It is never destroyed, so statements can run after `main`.
  static Session& get();

  /// Null for a statement that the compiler has not described.
  static StatementRecord* record_of(Site* site) {
    if (site == nullptr || site->stage_count == 0) return nullptr;
    StatementRecord* const known = std::atomic_ref(site->record).load(std::memory_order_acquire);
    return known != nullptr ? known : get().add_statement(*site);
  }

  Knob& add_tunable(std::string_view name, int start, Knob::Range range);
  int threads() const noexcept { return threads_.value(); }
  /// With those that it has given up to other programs for now.
  int own_threads() const noexcept {
    return settings().strategy == Strategy::automatic ? threads_.best() : threads_.value();
  }

  /// Which of `count` alternatives should run next, and what one has cost.
  int choose(StageRecord& alternatives, int count);
  void observe(StageRecord& alternatives, int arm, double elements, Nanoseconds busy);

  /// Whether a report or a trace is wanted.
  bool is_observed() const noexcept { return is_observed_; }
  Trace* trace() noexcept { return trace_ ? &*trace_ : nullptr; }
  /// Null if nobody would read it.
  LatencyRecord* latency_record_of(Site* site);
  void note_start(StageRecord& stage, Time time) const noexcept;
  void note_end(StageRecord& stage, Time time) const noexcept;

  void note_ranks(std::vector<Rank> ranks);
  void note_remote(StageRecord& stage, int rank, const RemoteWork& done);
  /// For the ranks other than 0, whose files would replace that one's.
  static void write_no_files() noexcept;

  /// An outermost statement has ended. Returns whether the monitor should look at that.
  bool count_statement() noexcept;

  // For the monitor. A step returns what Tuner::step() does.
  bool is_step_due(Time time) const noexcept;
  bool step(Time time, bool is_drained) noexcept;

  /// Writes the files that are wanted.
  void finish() noexcept;

 private:
  Session();
  Overrides read_overrides();
  StatementRecord* add_statement(Site& site);
  void save();

  Mutex mutex_;
  Mutex choices_mutex_;  // for the bandits
  const Time start_ = now();
  const pid_t process_;
  const std::string report_path_;
  const std::string trace_path_;
  std::string save_path_;
  std::atomic<bool> is_observed_;
  Catalogue catalogue_;
  const Knob& threads_;
  Tuner tuner_;
  Journal journal_;
  std::optional<Trace> trace_;
  Time last_step_;
  std::atomic<bool> counts_statements_;
  std::atomic<std::uint64_t> statements_ = 0;
};

}  // namespace sluice::detail
