#include "trace.hpp"

#include <algorithm>
#include <map>
#include <new>

#include "json.hpp"

namespace sluice::detail {
namespace {

std::string microseconds_in(Nanoseconds time) { return json_number(seconds_in(time) * 1e6, 3); }

std::string counter_event(std::string_view name, Nanoseconds time, double value) {
  return R"({"ph":"C","pid":1,"name":)" + json_string(name) + R"(,"ts":)" + microseconds_in(time) +
         R"(,"args":{"value":)" + json_number(value) + "}}";
}

}  // namespace

Trace::Trace(Time start, std::size_t capacity)
    : start_(start),
      capacity_(capacity),
      slices_(static_cast<Slice*>(std::calloc(capacity, sizeof(Slice))), std::free) {
  if (slices_ == nullptr) capacity_ = 0;
}

void Trace::add(const StageRecord* stage, long thread, Time begin, Time end, int rank) noexcept {
  const std::size_t index = wanted_.fetch_add(1, std::memory_order_relaxed);
  if (index >= capacity_) return;
  Slice& slice = slices_[index];
  slice.rank = rank;
  slice.thread = static_cast<int>(thread);
  slice.begin = (begin - start_).count();
  slice.length = (end - begin).count();
  std::atomic_ref(slice.stage).store(stage, std::memory_order_release);
}

std::string Trace::to_json(const Journal& journal, const std::vector<Rank>& ranks) const {
  JsonList events("[]", "\n");
  std::map<const StageRecord*, std::string> heads;
  std::map<std::pair<int, int>, std::string> threads;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    events.add(R"({"ph":"M","name":"process_name","ts":0,"pid":)" + std::to_string(rank + 1) + R"(,"args":{"name":)" +
               json_string("rank " + std::to_string(rank) + " on " + ranks[rank].host) + "}}");
  }
  const std::size_t wanted = wanted_.load();
  for (std::size_t i = 0; i < std::min(wanted, capacity_); ++i) {
    Slice& slice = slices_[i];
    const StageRecord* const stage = std::atomic_ref(slice.stage).load(std::memory_order_acquire);
    if (stage == nullptr) continue;  // a thread that still runs is writing it
    std::string& head = heads[stage];
    if (head.empty()) head = R"({"ph":"X","name":)" + json_string(stage->name);
    const auto [thread, is_new] = threads.try_emplace({slice.rank, slice.thread});
    if (is_new) {
      thread->second = R"(,"pid":)" + std::to_string(slice.rank + 1) + R"(,"tid":)" + std::to_string(slice.thread);
      events.add(R"({"ph":"M","name":"thread_name","ts":0)" + thread->second + R"(,"args":{"name":"thread"}})");
    }
    events.add(head + thread->second + R"(,"ts":)" + microseconds_in(Nanoseconds(slice.begin)) + R"(,"dur":)" +
               microseconds_in(Nanoseconds(slice.length)) + '}');
  }
  const std::vector<Journal::Beat>& beats = journal.beats();
  for (std::size_t i = 1; i < beats.size(); ++i)
    events.add(counter_event("pulse", beats[i - 1].time, pulse_between(beats[i - 1], beats[i])));
  for (const Journal::Step& step : journal.steps()) {
    for (const auto& [knob, value] : step.changes) events.add(counter_event(knob->name(), step.time, value));
  }

  JsonList about("{}");
  about.add("format", R"("sluice-trace")").add("version", "1");
  about.add("dropped_slices", std::to_string(wanted - std::min(wanted, capacity_)));
  about.add("dropped_steps", std::to_string(journal.dropped_steps()));
  return JsonList("{}", "\n").add("otherData", about.finish()).add("traceEvents", events.finish()).finish() + '\n';
}

}  // namespace sluice::detail
