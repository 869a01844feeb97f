// The storage behind plans.
#include <sluice/detail/abi.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <forward_list>
#include <mutex>
#include <string>
#include <utility>

namespace sluice::detail {

struct Planner::Chunk {
  Chunk* previous = nullptr;
  std::size_t used = 0;
  std::array<Plan, 8> plans;
};

Planner::~Planner() {
  while (chunks_ != nullptr) delete std::exchange(chunks_, chunks_->previous);
}

Plan& Planner::make(Plan::Kind kind, const ElementType* input, const ElementType* output) {
  if (chunks_ == nullptr || chunks_->used == chunks_->plans.size()) chunks_ = new Chunk{chunks_, 0, {}};
  Plan& plan = chunks_->plans[chunks_->used++];
  plan.kind = kind;
  plan.input = input;
  plan.output = output;
  return plan;
}

Plan& Planner::call(Recipe& recipe, Start start, const ElementType* input, const ElementType* output) {
  Plan& plan = conversion(start, input, output);
  plan.recipe = &recipe;
  number(plan);
  if ((recipe.traits & is_chain) == 0) recipe.refine(site_, plan.stage);
  return plan;
}

Plan& Planner::conversion(Start convert, const ElementType* input, const ElementType* output) {
  Plan& plan = make(Plan::Kind::call, input, output);
  plan.start = convert;
  return plan;
}

Plan& Planner::connect(Plan& producer, Plan& consumer) {
  Plan& plan = make(Plan::Kind::pipeline, producer.input, consumer.output);
  plan.add(producer);
  plan.add(consumer);
  return plan;
}

const AdapterChain* chain_adapter(const Adapter& adapter, const AdapterChain* inner) {
  // There is one chain at most for each path through the program's overrides.
  static std::mutex mutex;
  static auto* const chains = new std::forward_list<AdapterChain>;
  const std::lock_guard lock(mutex);
  for (const AdapterChain& chain : *chains) {
    if (chain.adapter == &adapter && chain.inner == inner) return &chain;
  }
  return &chains->emplace_front(AdapterChain{&adapter, inner});
}

void throw_empty_block() { throw Error("a block with streams ended without an 'addfilter'"); }

std::size_t checked_bytes(long long value) {
  if (value >= 1) return static_cast<std::size_t>(value);
  throw Error("a statement's memory is " + std::to_string(value) + " bytes, but must be at least 1");
}

long long checked_latency(double seconds) {
  constexpr double year = 365 * 86400.0;  // no goal at all, and far from an overflow
  if (seconds > 0) return std::llround(std::clamp(seconds, 1e-9, year) * 1e9);
  throw Error("a statement's latency is " + std::to_string(seconds) + " s, but must be above 0");
}

long checked_count(long long value, const char* what) {
  constexpr long long most = 1'000'000'000;
  if (value >= 1 && value <= most) return static_cast<long>(value);
  throw Error(std::string(what) + " is " + std::to_string(value) + ", but must be from 1 to " + std::to_string(most));
}

}  // namespace sluice::detail
