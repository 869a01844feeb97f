#include "knob.hpp"

#include "../support/settings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <climits>
#include <utility>

namespace sluice::detail {

Knob::Knob(std::string name, Kind kind, Range range, int preset, std::vector<std::string> words)
    : name_(std::move(name)),
      kind_(kind),
      least_(range.least),
      most_(range.most),
      step_(range.step),
      preset_(preset),
      words_(std::move(words)),
      value_(preset),
      best_(preset) {}

const char* Knob::kind_name() const noexcept {
  constexpr std::array names{"threads", "mode", "replicas", "fuse", "alternative", "batch", "tunable"};
  return names[static_cast<std::size_t>(kind_)];
}

void Knob::set(int value) noexcept {
  try_out(value);
  if (!is_pinned_) best_.store(value, std::memory_order_relaxed);
}

void Knob::try_out(int value) noexcept {
  if (!is_pinned_ && this->value() != value) value_.store(value, std::memory_order_relaxed);
}

void Knob::pin(int value) noexcept {
  value_ = best_ = value;
  is_pinned_ = true;
}

void Knob::note_use(bool looks_again) noexcept {
  if (uses_.load(std::memory_order_relaxed) < 2) uses_.fetch_add(looks_again ? 2 : 1, std::memory_order_relaxed);
}

bool Knob::is_worth_searching() const noexcept {
  return !is_pinned_ && uses_.load(std::memory_order_relaxed) >= 2 && dimension().count > 1;
}

void Knob::set_range(Range range) noexcept {
  least_ = range.least;
  step_ = range.step;
  set_most(range.most);
}

Dimension Knob::dimension() const noexcept {
  const auto [least, most, step] = range();
  const auto count =
      static_cast<int>(std::min<long long>(((static_cast<long long>(most) - least) / step) + 1, INT_MAX));
  switch (kind_) {
    case Kind::mode:
    case Kind::fuse: return {Dimension::Kind::boolean, count};
    case Kind::alternative: return {Dimension::Kind::unordered, count};
    case Kind::batch: return {Dimension::Kind::integer, static_cast<int>(std::bit_width(static_cast<unsigned>(most)))};
    default: return {Dimension::Kind::integer, count};
  }
}

int Knob::value_at(int index) const noexcept {
  index = std::min(index, dimension().count - 1);
  if (kind_ == Kind::batch) return static_cast<int>(1U << static_cast<unsigned>(index));
  return static_cast<int>(least_ + (static_cast<long long>(index) * step_));
}

int Knob::nearest_index(int value) const noexcept {
  const long long index = kind_ == Kind::batch ? std::bit_width(static_cast<unsigned>(value)) - 1LL
                                               : (static_cast<long long>(value) - least_ + (step_ / 2)) / step_;
  return static_cast<int>(std::clamp(index, 0LL, dimension().count - 1LL));
}

std::string Knob::spell(int value) const {
  return value >= 0 && std::cmp_less(value, words_.size()) ? words_[value] : std::to_string(value);
}

// The program's own parameter may be a size that it relies on, so there the range binds everybody.
Knob::Range Knob::allowed() const noexcept {
  switch (kind_) {
    case Kind::threads:
    case Kind::replicas: return {1, most_threads};
    case Kind::batch: return {1, INT_MAX};
    case Kind::alternative: return words_.empty() ? Range{0, INT_MAX} : range();
    default: return range();
  }
}

std::optional<int> Knob::parse(std::string_view text) const {
  if (const auto word = std::ranges::find(words_, text); word != words_.end())
    return static_cast<int>(word - words_.begin());
  int value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_number = error == std::errc() && rest == text.data() + text.size();
  return is_number && kind_ != Kind::mode && allowed().holds(value) ? std::optional(value) : std::nullopt;
}

std::string Knob::expectation() const {
  if (words_.empty()) {
    const Range numbers = allowed();
    const std::string end = numbers.most == INT_MAX ? " up" : " to " + std::to_string(numbers.most);
    return "a number from " + std::to_string(numbers.least) + end;
  }
  std::string text = words_.front();
  for (std::size_t i = 1; i < words_.size(); ++i) text += (i + 1 < words_.size() ? ", " : " or ") + words_[i];
  return text;
}

}  // namespace sluice::detail
