#include "analysis/summary.hpp"

#include <gtest/gtest.h>

namespace sluice::analysis {
namespace {

// As version 1 writes it. Later versions must go on reading this.
constexpr const char* version_one =
    R"({"functions":[{"begin":4,"defined":true,"end":9,"id":"c:@F@twice#","name":"twice","path":"a \"b\".xcpp",)"
    R"("streams":"int => long","used":false}],"object":"hash","sluice-summary":1})"
    "\n";

TEST(Summary, ReadsAndWritesVersionOne) {
  const Summary summary = deserialise(version_one, "hash").value_or(Summary{});
  ASSERT_EQ(summary.functions.size(), 1U);
  EXPECT_EQ(summary.functions[0].origin.path, "a \"b\".xcpp");
  EXPECT_EQ(summary.functions[0].stream_types, "int => long");
  EXPECT_EQ(serialise(summary, "hash"), version_one);
}

TEST(Summary, IsIgnoredIfStaleDamagedOrOfAnotherVersion) {
  EXPECT_FALSE(deserialise(version_one, "another hash"));
  EXPECT_FALSE(deserialise(std::string_view(version_one).substr(0, 40), "hash"));
  EXPECT_FALSE(deserialise(R"({"functions":[],"object":"hash","sluice-summary":2})", "hash"));
}

}  // namespace
}  // namespace sluice::analysis
