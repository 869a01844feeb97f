// The timeline for SLUICE_TRACE: which thread ran which stage when.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <string>

#include "../tuning/records.hpp"
#include "journal.hpp"

namespace sluice::detail {

class Trace {
 public:
  static constexpr std::size_t usual_capacity = 250'000;

  explicit Trace(Time start, std::size_t capacity = usual_capacity);

  /// From any thread, with no lock. A slice for which there is no room is counted.
  void add(const StageRecord* stage, long thread, Time begin, Time end, int rank = 0) noexcept;

  /// In the Trace Event format, with the pulse and the knobs as counters. Each rank is a process.
  std::string to_json(const Journal& journal, const std::vector<Rank>& ranks = {}) const;

 private:
  struct Slice {
    const StageRecord* stage;  // stored last, and atomically
    int rank;
    int thread;
    Nanoseconds::rep begin;
    Nanoseconds::rep length;
  };

  Time start_;
  std::size_t capacity_;
  // Zeroed pages take no memory until they are used.
  std::unique_ptr<Slice[], decltype(&std::free)> slices_;
  std::atomic<std::size_t> wanted_ = 0;
};

}  // namespace sluice::detail
