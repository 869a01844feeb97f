#include "census.hpp"

namespace sluice::detail {

StageRecord* Census::count_call(const Plan& call, StageRecord* group) noexcept {
  StageRecord* const stage = find(call);
  if (stage == nullptr || copies_[call.stage]++ > 0) return stage;
  refresh(stage->group, group);
  refresh(stage->has_input, call.input != nullptr);
  refresh(stage->has_output, call.output != nullptr);
  for (Knob* knob : {stage->batch, stage->fuse}) {
    if (knob != nullptr && (call.recipe->traits & has_work_block) != 0) knob->note_use(/*looks_again=*/true);
  }
  return stage;
}

void Census::count_group(const Plan& replicas, std::size_t lanes, bool varies, StageRecord* group) noexcept {
  StageRecord* const stage = find(replicas);
  if (stage == nullptr || copies_[replicas.stage]++ > 0) return;
  refresh(stage->group, group);
  refresh(stage->lanes, static_cast<int>(lanes));
  refresh(stage->varies, varies);
  stage->replicas->note_use(/*looks_again=*/varies);
}

Knob* Census::publish() const noexcept {
  if (record_ == nullptr) return nullptr;
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    if (copies_[i] > 0) refresh(record_->stages[i].copies, copies_[i]);
  }
  if (record_->mode != nullptr) record_->mode->note_use(/*looks_again=*/true);
  return record_->mode;
}

}  // namespace sluice::detail
