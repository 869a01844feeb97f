#include <gtest/gtest.h>

#include "tools/tune/compiler_flags.hpp"
#include "tools/tune/parameters.hpp"
#include "tools/tune/usefulness.hpp"

namespace sluice::tune {
namespace {

std::set<std::string> all_traits(const Choices& choices) {
  std::set<std::string> traits;
  for (const Choice& choice : choices) {
    for (const Candidate& value : choice.values) {
      for (const std::string& trait : value.traits()) traits.insert(trait);
    }
  }
  return traits;
}

TEST(CompilerFlags, GccOffersHundredsAndNoneThatChangesResults) {
  const Choices choices = gcc_choices(tools::capture({"g++", "-O2", "-Q", "--help=optimizers", "--help=params"}).text);
  const std::set<std::string> flags = all_traits(choices);
  EXPECT_GT(choices.size(), 300);
  for (const char* flag : {"-funroll-loops", "-fno-inline", "-fvect-cost-model=cheap", "--param=max-unroll-times=4"})
    EXPECT_TRUE(flags.contains(flag)) << flag;
  for (const char* flag :
       {"-ffast-math", "-fassociative-math", "-fno-signed-zeros", "-ffp-contract=off", "-fshort-enums",
        "-fallow-store-data-races", "-fcx-limited-range", "-fpack-struct", "-fsingle-precision-constant"})
    EXPECT_FALSE(flags.contains(flag)) << flag;
}

TEST(CompilerFlags, WhatTheUserGivesIsNotSearched) {
  const Choices choices = gcc_choices("  -fweb [disabled]\n  --param=depth=<2,5> 4\n");
  EXPECT_EQ(all_traits({choices[1]}), (std::set<std::string>{"--param=depth=2", "--param=depth=3", "--param=depth=5"}));
  EXPECT_TRUE(is_decided_by(choices[0], {"-fno-web"}));
  EXPECT_TRUE(is_decided_by(choices[1], {"--param", "depth=3"}));
  EXPECT_FALSE(is_decided_by(choices[0], {"-fwebs"}));
}

TEST(Parameters, EachValueButThePresetIsASetting) {
  const Choices choices = choices_of_parameters(R"([
      {"name": "r", "kind": "replicas", "preset": "n", "range": {"least": 1, "most": "2n"}},
      {"name": "b", "kind": "batch", "preset": 2, "range": {"least": 1, "most": 8}},
      {"name": "t", "kind": "tunable", "preset": 8, "range": {"least": 8, "most": 24, "step": 8}},
      {"name": "f", "kind": "fuse", "preset": "on", "range": {"values": ["off", "on"]}},
      {"name": "a", "kind": "alternative", "preset": 0, "range": {"least": 0, "most": "last"}}])",
                                                2);
  EXPECT_EQ(all_traits(choices),
            (std::set<std::string>{"r=1", "r=3", "r=4", "b=1", "b=4", "b=8", "t=16", "t=24", "f=off"}));
}

TEST(Usefulness, AFlagGetsNoCreditForItsCompany) {
  std::vector<Trial> trials;
  const auto add = [&](const std::vector<Words>& options, double time) {
    trials.push_back({{options}, "", "", {time, 1, 1}});
  };
  for (int repeat = 0; repeat < 20; ++repeat) {
    add({{"-O2"}}, 10);
    add({{"-O2"}, {"-fgood"}}, 5);
    add({{"-O2"}, {"-fgood"}, {"-fidle"}}, 5);
  }
  const std::vector<Usefulness> rows = weigh_traits(trials, {Objective::time});
  EXPECT_EQ(rows[0].trait, "-fgood");
  EXPECT_NEAR(rows[0].changes[0], -0.5, 0.03);
  EXPECT_NEAR(rows[1].changes[0], 0, 0.04);
}

}  // namespace
}  // namespace sluice::tune
