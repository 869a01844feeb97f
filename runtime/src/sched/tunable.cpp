#include <sluice/sluice.hpp>

#include <algorithm>
#include <new>
#include <string>

#include "../telemetry/session.hpp"
#include "context.hpp"

namespace sluice::detail {
namespace {

// The destructors of statics run after those of the main thread's own variables.
thread_local bool outer_latch_is_gone = false;

Latch* outer_latch() noexcept {
  struct Holder {
    Latch latch;
    ~Holder() { outer_latch_is_gone = true; }
  };
  if (outer_latch_is_gone) return nullptr;
  thread_local Holder holder;
  return &holder.latch;
}

thread_local bool has_read_outside = false;

Knob& checked_knob(std::string_view name, int start, Knob::Range range) {
  const auto refuse = [&](const std::string& fault) {
    throw Error("the sluice::Tunable '" + std::string(name) + "' " + fault);
  };
  if (name.empty() || name == "threads" || name.find_first_of("/*") != std::string_view::npos)
    refuse("needs a name that is not empty, is not 'threads', and has no '/' or '*'");
  if (!range.holds(start)) {
    refuse("starts at " + std::to_string(start) + ", which is not from " + std::to_string(range.least) + " to " +
           std::to_string(range.most));
  }
  if (range.step < 1) refuse("has the step " + std::to_string(range.step) + ", but needs at least 1");
  return Session::get().add_tunable(name, start, range);
}

}  // namespace

int Latch::read(Knob& knob) noexcept {
  for (const auto& [known, value] : values_) {
    if (known == &knob) return value;
  }
  knob.note_use(/*looks_again=*/false);
  try {
    return values_.emplace_back(&knob, knob.value()).second;
  } catch (const std::bad_alloc&) {
    return knob.best();
  }
}

void release_outer_latch() noexcept {
  if (Latch* const latch = std::exchange(has_read_outside, false) ? outer_latch() : nullptr) latch->release();
}

}  // namespace sluice::detail

namespace sluice {

Tunable::Tunable(std::string_view name, int start, int least, int most, int step)
    : knob_(&detail::checked_knob(name, start, {least, most, step})), least_(least), most_(most) {}

int Tunable::value() const noexcept {
  const detail::Context* const context = detail::current_context;
  if (context == nullptr) detail::has_read_outside = true;
  detail::Latch* const latch = context != nullptr ? context->latch : detail::outer_latch();
  // Another object of the same name may have another range.
  return std::clamp(latch != nullptr ? latch->read(*knob_) : knob_->best(), least_, most_);
}

}  // namespace sluice
