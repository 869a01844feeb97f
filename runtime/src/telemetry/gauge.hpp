// Books the time in which one instance runs the program's code.
#pragma once

#include <sluice/detail/abi.hpp>

#include "session.hpp"

namespace sluice::detail {

/// Something around an instance that its time counts for as well: a `+`, or an alternative.
struct Account {
  Meter* meter = nullptr;
  int sharers = 1;  // the replicas that share the time, as those further out see it
  const Account* outer = nullptr;
};

/// But for note_output(), one thread uses it at a time. `written` is how much has been pushed to the instance's output.
class Gauge {
 public:
  Gauge() = default;
  Gauge(const Gauge&) = delete;
  Gauge& operator=(const Gauge&) = delete;
  ~Gauge();

  /// The time of a proxy is mostly waiting, so it books what its instance reports instead.
  void attach(StageRecord* stage, const Account* accounts, bool is_proxy = false) noexcept;
  const Account* accounts() const noexcept { return accounts_; }
  /// Null unless a report or a trace is wanted.
  StageRecord* observed_stage() const noexcept { return observer_ != nullptr ? stage_ : nullptr; }

  /// The instance's first step and its last.
  void open(Time time) noexcept;
  void close(Time time) noexcept;

  void start(Time time, Position written) noexcept;
  void stop(Time time, Position written) noexcept;
  /// Books the time so far, so that a long action or a blocked source shows while it lasts.
  void catch_up(Time time) noexcept;

  /// For a proxy: its instance has worked on a thread of another rank, from `begin` on.
  void note_remote(int rank, long thread, Time begin, const RemoteWork& done);

  /// So many bytes wait in the instance's output. Any thread may say so, if the stage is observed.
  void note_output(std::size_t bytes) noexcept;

  void count_batch(std::size_t elements) const noexcept {
    if (stage_ != nullptr) stage_->meter.add_batch(elements);
  }

 private:
  void book(Nanoseconds time) noexcept;

  StageRecord* stage_ = nullptr;
  StageRecord* writer_ = nullptr;  // whose output the instance writes
  const Account* accounts_ = nullptr;
  Session* observer_ = nullptr;
  bool is_proxy_ = false;
  bool is_open_ = false;
  bool is_running_ = false;
  Time started_;
  Time booked_;
  Position written_ = 0;
  std::atomic<std::size_t> peak_bytes_ = 0;
};

/// Enters in the records that so many stages from `first` on run as one chain. Returns the record of its first call.
StageRecord& link_chain(StatementRecord& statement, int first, int count) noexcept;

}  // namespace sluice::detail
