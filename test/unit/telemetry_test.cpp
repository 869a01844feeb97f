#include <gtest/gtest.h>
#include <llvm/Support/JSON.h>

#include <sluice/tuning/random_source.hpp>
#include "runtime/src/telemetry/json.hpp"
#include "runtime/src/telemetry/trace.hpp"

namespace sluice::detail {
namespace {

using std::chrono::milliseconds;

TEST(Json, AnyBytesGiveAStringAndUtf8IsKept) {
  constexpr std::string_view bytes("a\"\\/\n\0\x1f\x7f\x80\x9f\xa0\xbf\xc0\xc3\xe0\xed\xef\xf0\xf4\xf5", 20);
  RandomSource random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string text;
    for (std::size_t left = random.below(6); left > 0; --left) text += bytes[random.below(bytes.size())];
    llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(json_string(text));
    ASSERT_TRUE(static_cast<bool>(parsed)) << llvm::toString(parsed.takeError());
    ASSERT_EQ(parsed->getAsString() == text, llvm::json::isUTF8(text));
  }
}

TEST(Trace, CountsWhatItHasNoRoomFor) {
  StageRecord stage;
  stage.name = "main/f";
  Trace trace(Time(), /*capacity=*/3);
  for (int i = 0; i < 10; ++i) trace.add(&stage, 1, Time() + milliseconds(i), Time() + milliseconds(i + 1));
  const std::string text = trace.to_json(Journal());
  const llvm::json::Value parsed = llvm::cantFail(llvm::json::parse(text));
  EXPECT_EQ(parsed.getAsObject()->getObject("otherData")->getInteger("dropped_slices"), 7);
  EXPECT_EQ(llvm::StringRef(text).count("main/f"), 3U);
}

TEST(Journal, StaysBoundedAndStillCoversTheWholeRun) {
  std::deque<Knob> knobs;
  Knob& knob = knobs.emplace_back("k", Knob::Kind::user, Knob::Range{}, 0);
  Journal journal;
  journal.follow_new(knobs);
  constexpr int steps = 100'000;
  for (int i = 1; i <= steps; ++i) {
    knob.set(i % 2);
    journal.note(milliseconds(4 * i), i, knobs);
  }
  EXPECT_EQ(journal.steps().size(), Journal::most_changes);
  EXPECT_EQ(journal.dropped_steps(), steps - Journal::most_changes);
  EXPECT_LE(journal.beats().size(), Journal::most_beats);
  EXPECT_GT(journal.beats().back().events, 0.99 * steps);
}

}  // namespace
}  // namespace sluice::detail
