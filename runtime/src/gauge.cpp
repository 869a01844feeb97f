#include "gauge.hpp"

#include <utility>

#include "telemetry/tracepoints.hpp"

namespace sluice::detail {

void Gauge::attach(StageRecord* stage, const Account* accounts) noexcept {
  stage_ = stage;
  accounts_ = accounts;
  if (stage != nullptr && Session::get().is_observed()) observer_ = &Session::get();
}

void Gauge::open(Time time) noexcept {
  if (observer_ != nullptr && !std::exchange(is_open_, true)) observer_->note_start(*stage_, time);
}

void Gauge::close(Time time) noexcept {
  if (std::exchange(is_open_, false)) observer_->note_end(*stage_, time);
}

void Gauge::start(Time time, Position written) noexcept {
  if (!std::exchange(is_running_, true) && stage_ != nullptr) tracepoints::stage_begin(stage_->name);
  started_ = booked_ = time;
  written_ = written;
}

void Gauge::catch_up(Time time) noexcept {
  if (!is_running_ || time <= booked_) return;
  Nanoseconds share = time - std::exchange(booked_, time);
  if (stage_ != nullptr) stage_->meter.add_time(share);
  for (const Account* account = accounts_; account != nullptr; account = account->outer) {
    if (account->meter != nullptr) account->meter->add_time(share);
    share /= account->sharers;
  }
}

void Gauge::stop(Time time, Position written) noexcept {
  catch_up(time);
  if (!std::exchange(is_running_, false)) return;
  if (stage_ != nullptr) tracepoints::stage_end(stage_->name);
  if (observer_ == nullptr) return;
  if (written > written_) stage_->meter.add_pushes(written - written_);
  if (Trace* const trace = observer_->trace()) trace->add(stage_, thread_number(), started_, time);
}

}  // namespace sluice::detail
