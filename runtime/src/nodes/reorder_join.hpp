// The join of `+` and `??`, which restores the order of whole batches. See reorder_buffer.hpp.
#pragma once

#include "join.hpp"

namespace sluice::detail {

class ReorderJoin final : public Join {
 public:
  using Join::Join;

  void discard_held(Lock& lock) override;
  std::size_t held_elements() const noexcept override { return buffer().held_elements(); }

 private:
  ReorderBuffer& buffer() const noexcept { return region_->batches(); }
  bool merge(Lock& lock) override;
  bool note_news(Channel& lane) override;
  bool pass_on(ReorderBuffer::Entry& entry);
  void hold_results(Channel& lane);

  NewsList<Channel, &Channel::consumer_link> news_;
};

}  // namespace sluice::detail
