// The split of `:[n]`, `|||` and keys, where the program says which lane gets each element. It sorts a whole batch into
// the lanes in one loop, and only then tells them.
#pragma once

#include "split.hpp"

namespace sluice::detail {

class ExactSplit final : public Split {
 public:
  /// With `awaits_first_lane`, it deals nothing until the prologue in that lane is over.
  ExactSplit(Statement& owner, Channel& input, const Plan& plan, bool awaits_first_lane) noexcept
      : Split(owner, input), plan_(plan), awaits_first_lane_(awaits_first_lane) {}

  /// With many lanes, a small batch would give each of them next to nothing.
  Cost cost() const override { return lanes_.size() > few_lanes ? Cost::finite : Cost::trivial; }

  static constexpr std::size_t few_lanes = 32;

 private:
  /// The free slots of a lane that the loop is filling.
  struct Cursor {
    char* next = nullptr;
    char* end = nullptr;
  };

  bool deal(Lock& lock) override;
  void log_batch(std::uint32_t lane) override;
  bool has_undealt() const noexcept override { return keys_used_ < keys_.size() && is_keyed(); }
  bool is_keyed() const noexcept { return plan_.split == Plan::Split::keyed; }

  bool marks_each() const noexcept;
  void prepare();
  std::size_t room_in_log() const noexcept;
  void deal_elements(std::size_t most);
  std::span<const std::uint32_t> lanes_for(Span elements);
  template <class Move>
  std::size_t deal_rounds(Move move, char* elements, std::span<const std::uint32_t> lanes) noexcept;
  template <class Move>
  std::size_t scatter(Move move, char* elements, std::span<const std::uint32_t> lanes) noexcept;
  bool has_room_for_one(Channel& lane) noexcept;
  void deal_one(Channel& lane);
  bool open(std::uint32_t lane) noexcept;
  void commit(std::uint32_t lane) noexcept;
  void touch(std::uint32_t lane) noexcept;

  const Plan& plan_;
  bool awaits_first_lane_;
  std::vector<Cursor> cursors_;
  std::vector<std::uint32_t> touched_;  // the lanes that have got elements in this step
  std::vector<bool> is_touched_;
  std::vector<std::uint32_t> keys_;  // the lanes of the next elements; without a key, their endless cycle
  std::size_t keys_used_ = 0;
  std::exception_ptr key_failure_;  // behind the last of those
  bool has_failed_ = false;
  bool moves_elements_ = true;
  Channel* blocking_lane_ = nullptr;
};

}  // namespace sluice::detail
