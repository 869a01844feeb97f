#include <sluice/tuning/config.hpp>

#include <gtest/gtest.h>

#include <climits>
#include <regex>

#include <sluice/tuning/random_source.hpp>
#include "runtime/src/tuning/knob.hpp"

namespace sluice::detail {
namespace {

std::string random_text(RandomSource& random, std::string_view letters, std::size_t longest) {
  std::string text;
  for (std::size_t left = random.below(longest + 1); left > 0; --left) text += letters[random.below(letters.size())];
  return text;
}

TEST(Config, AStarMatchesAsARegularExpressionWould) {
  RandomSource random(1);
  for (int i = 0; i < 3000; ++i) {
    const std::string pattern = random_text(random, "ab*", 5);
    const std::string name = random_text(random, "ab", 6);
    const std::regex expression(std::regex_replace(pattern, std::regex(R"(\*)"), ".*"));
    ASSERT_EQ(matches(pattern, name), std::regex_match(name, expression)) << pattern << " on " << name;
  }
}

TEST(Config, AnyNameComesBackAsItWasWritten) {
  RandomSource random(2);
  for (int i = 0; i < 3000; ++i) {
    const std::string name = random_text(random, std::string_view("ax41 #=,\\\n\r\t\0\xff", 14), 6);
    if (name.empty()) continue;
    const Config config = parse_config(format_config({{name, "3"}}));
    ASSERT_EQ(config.fault, "");
    ASSERT_EQ(config.values.size(), 1U);
    ASSERT_EQ(config.values[0].name, name);
  }
}

TEST(Config, TakesWhatEditorsAdd) {
  const Config config =
      parse_config("\xEF\xBB\xBF# mine\r\n\r\nsluice-tuning 1\r\n\tA::operator=/f.batch=  8 \r\nb = on");
  ASSERT_EQ(config.values.size(), 2U);
  EXPECT_EQ(config.values[0].name, "A::operator=/f.batch");
  EXPECT_EQ(config.values[0].value, "8");
  EXPECT_EQ(config.values[1].value, "on");
}

TEST(Config, GivesNoValueFromADamagedFile) {
  const Config config = parse_config("sluice-tuning 1\na = 1\nb =");
  EXPECT_EQ(config.fault, "line 3 is not of the form 'name = value'");
  EXPECT_TRUE(config.values.empty());
}

TEST(Config, TellsANewerVersionFromRubbish) {
  EXPECT_TRUE(parse_config("sluice-tuning 12\n").is_newer);
  EXPECT_FALSE(parse_config("sluice-tuning 1x\n").is_newer);
  EXPECT_EQ(parse_config("# only this\n").fault, "it is empty");
}

TEST(Config, PinsKeepTheirGoodParts) {
  std::vector<std::string> rejected;
  const std::vector<Assignment> pins = parse_pins("a=1, oops,,=2, *.fuse = off,", rejected);
  EXPECT_EQ(format_config(pins), "sluice-tuning 1\na = 1\n*.fuse = off\n");
  EXPECT_EQ(rejected, (std::vector<std::string>{"oops", "=2"}));
}

TEST(Knob, TheRangeBindsOnlyTheTuner) {
  const Knob replicas("r", Knob::Kind::replicas, {1, 4}, 2);
  EXPECT_EQ(replicas.parse("100"), 100);
  for (const char* text : {"0", "-1", "2x", "", "99999999999"}) EXPECT_FALSE(replicas.parse(text)) << text;
}

TEST(Knob, TheProgramsOwnRangeBindsEverybody) {
  EXPECT_FALSE(Knob("block", Knob::Kind::user, {8, 64, 8}, 8).parse("65"));
}

TEST(Knob, CoversTheWholeOfInt) {
  const Knob wide("wide", Knob::Kind::user, {INT_MIN, INT_MAX, 1 << 30}, 0);
  ASSERT_EQ(wide.dimension().count, 4);
  EXPECT_EQ(wide.value_at(3), 1 << 30);
  EXPECT_EQ(wide.nearest_index(INT_MAX), 3);
}

TEST(Knob, KeepsTheBestValueDuringATrial) {
  Knob batch("b", Knob::Kind::batch, {1, 8192}, 32);
  batch.try_out(batch.value_at(batch.nearest_index(1024)));
  EXPECT_EQ(batch.value(), 1024);
  EXPECT_EQ(batch.best(), 32);
}

}  // namespace
}  // namespace sluice::detail
