#include "gauge.hpp"

#include <utility>

#include "../support/platform.hpp"
#include "tracepoints.hpp"

namespace sluice::detail {
namespace {

// A chain shows as a stack of inlined calls would: each filter's stretch lies within that of the one before it.
void begin_tracepoints(const StageRecord* stage) noexcept {
  for (; stage != nullptr; stage = stage->next_inlined) tracepoints::stage_begin(stage->name);
}

void end_tracepoints(const StageRecord* stage) noexcept {
  if (stage == nullptr) return;
  end_tracepoints(stage->next_inlined);
  tracepoints::stage_end(stage->name);
}

/// The output of a chain is that of its last filter.
StageRecord& end_of_chain(StageRecord& head) noexcept {
  StageRecord* const next = head.next_inlined;
  return next != nullptr ? end_of_chain(*next) : head;
}

/// Returns by how much it has risen.
std::size_t raise_to(std::atomic<std::size_t>& peak, std::size_t value) noexcept {
  std::size_t known = peak;
  while (known < value && !peak.compare_exchange_weak(known, value)) {
  }
  return known < value ? value - known : 0;
}

}  // namespace

void Gauge::note_output(std::size_t bytes) noexcept {
  if (const std::size_t growth = raise_to(peak_bytes_, bytes)) raise_to(writer_->peak_bytes, writer_->bytes += growth);
}

Gauge::~Gauge() {
  if (peak_bytes_ > 0) writer_->bytes -= peak_bytes_;
}

void Gauge::attach(StageRecord* stage, const Account* accounts, bool is_proxy) noexcept {
  is_proxy_ = is_proxy;
  stage_ = stage;
  accounts_ = accounts;
  if (stage == nullptr || !Session::get().is_observed()) return;
  observer_ = &Session::get();
  writer_ = &end_of_chain(*stage);
}

void Gauge::open(Time time) noexcept {
  if (observer_ != nullptr && !std::exchange(is_open_, true)) observer_->note_start(*stage_, time);
}

void Gauge::close(Time time) noexcept {
  if (std::exchange(is_open_, false)) observer_->note_end(*stage_, time);
}

void Gauge::start(Time time, Position written) noexcept {
  if (!std::exchange(is_running_, true)) begin_tracepoints(stage_);
  started_ = booked_ = time;
  written_ = written;
}

void Gauge::catch_up(Time time) noexcept {
  if (is_running_ && !is_proxy_ && time > booked_) book(time - std::exchange(booked_, time));
}

void Gauge::note_remote(int rank, long thread, Time begin, const RemoteWork& done) {
  book(done.work.busy);
  if (observer_ == nullptr) return;
  observer_->note_remote(*stage_, rank, done);
  if (Trace* const trace = observer_->trace()) trace->add(stage_, thread, begin, begin + done.work.busy, rank);
}

void Gauge::book(Nanoseconds time) noexcept {
  Nanoseconds share = time;
  if (stage_ != nullptr) stage_->meter.add_time(share);
  for (const Account* account = accounts_; account != nullptr; account = account->outer) {
    if (account->meter != nullptr) account->meter->add_time(share);
    share /= account->sharers;
  }
}

void Gauge::stop(Time time, Position written) noexcept {
  catch_up(time);
  if (!std::exchange(is_running_, false)) return;
  end_tracepoints(stage_);
  if (observer_ == nullptr) return;
  for (StageRecord* each = stage_; each != nullptr; each = each->next_inlined) {
    if (each->next_inlined == nullptr && written > written_) each->meter.add_pushes(written - written_);
    if (Trace* const trace = is_proxy_ ? nullptr : observer_->trace())
      trace->add(each, thread_number(), started_, time);
  }
}

StageRecord& link_chain(StatementRecord& statement, int first, int count) noexcept {
  StageRecord& head = *statement.find(first + (statement.find(first)->is_call() ? 0 : 1));
  StageRecord* previous = &head;
  for (int index = first + 1; index < first + count; ++index) {
    StageRecord* const stage = statement.find(index);
    if (!stage->is_call() || stage == &head) continue;
    refresh(stage->inlined_into, &head);
    refresh(std::exchange(previous, stage)->next_inlined, stage);
  }
  return head;
}

void count_inlined(StageRecord& head, const Tally* taken, std::size_t count) noexcept {
  StageRecord* stage = &head;
  for (std::size_t i = 1; i < count && stage->next_inlined != nullptr; ++i) {
    stage->meter.add_pushes(static_cast<std::uint64_t>(taken[i]));
    stage = stage->next_inlined;
    stage->meter.add_batch(static_cast<std::uint64_t>(taken[i]));
  }
}

}  // namespace sluice::detail
