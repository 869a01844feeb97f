#include "analysis/ir/summary.hpp"

#include <gtest/gtest.h>

#include "analysis/ir/builder.hpp"
#include "analysis/ir/text.hpp"

namespace sluice::analysis {
namespace {

Summary example() {
  Summary summary;
  summary.functions.push_back({"c:@F@twice#", "twice", "int => long", {"a \"b\".xcpp", {4, 9}}, true, false});
  summary.reported = {"caf\xE9:4:-Wsluice-race"};
  summary.code.files.push_back({"caf\xE9.xcpp", "/caf\xC3\xA9.xcpp", false});
  Builder builder(summary.code.names);
  builder.function().id = summary.code.names.add("twice");
  builder.emit_optional(true, [&] {
    builder.emit(Op::store, {builder.field(builder.unknown(), "x"), builder.constant(-7)}, Flag::atomic);
  });
  builder.end_block(Op::leave, {}, {});
  summary.code.functions.push_back(builder.finish());
  return summary;
}

TEST(Summary, ComesBackAsItWasWritten) {
  const Summary written = example();
  const Summary read = deserialise(serialise(written, "hash"), "hash").value_or(Summary{});
  ASSERT_EQ(read.functions.size(), 1U);
  ASSERT_EQ(read.code.functions.size(), 1U);
  EXPECT_EQ(read.functions[0].origin.path, "a \"b\".xcpp");
  EXPECT_EQ(read.functions[0].stream_types, "int => long");
  EXPECT_EQ(read.reported, written.reported);
  EXPECT_EQ(read.code.files[0].path, written.code.files[0].path);
  EXPECT_EQ(read.code.files[0].real_path, written.code.files[0].real_path);
  EXPECT_EQ(describe(read.code, read.code.functions[0]), describe(written.code, written.code.functions[0]));
}

TEST(Summary, IsIgnoredIfStaleDamagedOrOfAnotherVersion) {
  const std::string text = serialise(example(), "hash");
  const auto with = [&](std::string_view old, std::string_view replacement) {
    return std::string(text).replace(text.find(old), old.size(), replacement);
  };
  EXPECT_FALSE(deserialise(text, "another hash"));
  EXPECT_FALSE(deserialise(text.substr(0, 40), "hash"));
  EXPECT_FALSE(deserialise(with(",-7,", ",-8,"), "hash"));
  EXPECT_FALSE(deserialise(with("\"sluice-summary\":2", "\"sluice-summary\":1"), "hash"));
}

}  // namespace
}  // namespace sluice::analysis
