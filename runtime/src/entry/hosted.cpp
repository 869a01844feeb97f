#include "hosted.hpp"

#include <memory>
#include <stop_token>
#include <utility>

#include "../nodes/host.hpp"
#include "../sched/context.hpp"
#include "../support/invariant.hpp"

namespace sluice::detail {
namespace {

struct HostSink : Recipe {
  static void act(Instance& instance) {
    const auto& self = *static_cast<const HostSink*>(instance.action);
    const auto discard = [&](char* element) {
      if (self.type->discard != nullptr) self.type->discard(element, 1);
    };
    for (Batch& batch = instance.batch; batch.next != batch.end; batch.interrupted = false) {
      const std::unique_ptr<char, decltype(discard)> element(std::exchange(batch.next, batch.next + self.type->size),
                                                             discard);
      batch.interrupted = true;
      if (!self.host->pass_on(element.get())) return;
    }
  }

  Host* host;
  const ElementType* type;
};

}  // namespace

bool run_hosted(Options options, const Plan& plan, Instance& parent) {
  SLUICE_ASSERT(plan.input == nullptr);
  HostSink recipe{{has_work_block | may_leave | may_block}, &Host::of(parent), plan.output};
  Planner planner;
  const Start start = [](Recipe& self, Instance& instance) {
    instance.action = &static_cast<HostSink&>(self);
    instance.act = HostSink::act;
  };
  Plan& sink = planner.call(recipe, start, plan.output, nullptr);
  sink.stage = -1;
  Plan source = plan;
  Plan& whole = planner.make(Plan::Kind::pipeline, nullptr, nullptr);
  whole.add(source);
  whole.add(sink);
  // The filter's cancellation stops the statement, as a token of the program's own does.
  std::stop_source stop;
  const auto request = [&] { stop.request_stop(); };
  const auto* const own = static_cast<const std::stop_token*>(options.stop_token);
  const std::stop_callback on_own(own != nullptr ? *own : std::stop_token(), request);
  const std::stop_callback on_cancellation(current_context->cancellation->token(), request);
  const std::stop_token token = stop.get_token();
  options.stop_token = &token;
  try {
    run_plan(options, whole, &parent);
  } catch (const Stopped&) {
    if (!cancelled()) throw;
  }
  return !cancelled();
}

}  // namespace sluice::detail
