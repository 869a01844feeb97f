// One tuning parameter, while the program runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/tuning/search.hpp>

namespace sluice::detail {

/// The scheduler reads its atomics at any time. All else is guarded by the session's lock.
class Knob {
 public:
  enum class Kind : std::uint8_t { threads, mode, replicas, fuse, alternative, batch, user };

  /// The values that the tuner tries. Those of a batch double, and have no step.
  struct Range {
    int least = 0;
    int most = 1;
    int step = 1;

    bool holds(int value) const noexcept { return value >= least && value <= most; }
    friend bool operator==(const Range&, const Range&) = default;
  };

  // The values of a mode.
  static constexpr int parallel = 0;
  static constexpr int sequential = 1;

  /// `words` name the values from 0, if those are not plain numbers.
  Knob(std::string name, Kind kind, Range range, int preset, std::vector<std::string> words = {});

  const std::string& name() const noexcept { return name_; }
  Kind kind() const noexcept { return kind_; }
  const char* kind_name() const noexcept;
  int preset() const noexcept { return preset_; }
  int value() const noexcept { return value_.load(std::memory_order_relaxed); }
  /// What is worth keeping, which during a search is not the value on trial.
  int best() const noexcept { return best_.load(std::memory_order_relaxed); }

  // A pinned knob ignores both.
  void set(int value) noexcept;
  void try_out(int value) noexcept;

  void pin(int value) noexcept;
  bool is_pinned() const noexcept { return is_pinned_; }

  /// A firm value is obeyed even by an instance whose own measurements speak against it.
  void make_firm() noexcept { is_firm_ = true; }
  bool is_firm() const noexcept { return is_firm_ || is_pinned_; }

  /// A running statement has read the knob. If it will not look again, a change shows only if it runs once more.
  void note_use(bool looks_again) noexcept;
  bool is_worth_searching() const noexcept;

  Range range() const noexcept { return {least_, most_.load(std::memory_order_relaxed), step_}; }
  void set_range(Range range) noexcept;
  /// For a `??` block, whose number of alternatives shows only when it runs.
  void set_most(int most) noexcept { most_.store(most, std::memory_order_relaxed); }

  Dimension dimension() const noexcept;
  int value_at(int index) const noexcept;
  int nearest_index(int value) const noexcept;

  std::string spell(int value) const;
  /// Takes what a user may set, which can lie outside the range.
  std::optional<int> parse(std::string_view text) const;
  /// That, in words.
  std::string expectation() const;

 private:
  Range allowed() const noexcept;

  std::string name_;
  Kind kind_;
  int least_;
  std::atomic<int> most_;
  int step_;
  int preset_;
  std::vector<std::string> words_;
  std::atomic<int> value_;
  std::atomic<int> best_;
  std::atomic<int> uses_ = 0;
  bool is_pinned_ = false;  // these two are settled before any statement sees the knob
  bool is_firm_ = false;
};

}  // namespace sluice::detail
