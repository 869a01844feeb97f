#include "frontend/syntax/edits.hpp"

#include <gtest/gtest.h>

#include "frontend/syntax/parse.hpp"

namespace sluice::frontend {
namespace {

SyntaxTree tree_of(const char* text) {
  Diagnostics diagnostics;
  return parse(std::make_shared<SourceFile>("test.xcpp", text), nullptr, diagnostics);
}

TEST(Edits, WrapsNestByRangeAndThenByOrder) {
  const SyntaxTree tree = tree_of("a b");
  Edits edits(tree);
  edits.wrap({0, 3}, "{", "}");
  edits.wrap({0, 1}, "(", ")");
  edits.wrap({0, 1}, "[", "]");
  edits.wrap({2, 3}, "(", ")");
  EXPECT_EQ(edits.apply().text, "{[(a)] (b)}");
}

TEST(Edits, AReplacementKeepsLinesCommentsAndDirectives) {
  const SyntaxTree tree = tree_of("a /* why */ b\n#pragma p\nc;");
  Edits edits(tree);
  edits.replace({0, 25}, "x");
  EXPECT_EQ(edits.apply().text, "x /* why */ \n#pragma p\n;");
}

TEST(Edits, InsertedTextNeverJoinsAToken) {
  const SyntaxTree tree = tree_of("case 1:f;");
  Edits edits(tree);
  edits.wrap({7, 8}, "::run", "end");
  EXPECT_EQ(edits.apply().text, "case 1: ::run f end;");
}

TEST(Edits, CopiedAndKeptTextMapsBackToItsOrigin) {
  const SyntaxTree tree = tree_of("one two");
  Edits edits(tree);
  edits.insert(0, Text("(") + Range{4, 7} + ")");
  const EditedText edited = edits.apply();
  ASSERT_EQ(edited.text, "(two)one two");
  EXPECT_TRUE(edited.origin_of(0).is_inserted);
  EXPECT_EQ(edited.origin_of(2).offset, 5U);
  EXPECT_FALSE(edited.origin_of(2).is_inserted);
  EXPECT_EQ(edited.origin_of(6).offset, 1U);
}

TEST(SourceFile, CountsLinesWithAnyEndAndColumnsAfterAByteOrderMark) {
  const SourceFile file("test.xcpp", "\xEF\xBB\xBFx\r\ny\rz\n");
  EXPECT_EQ(file.position(3).column, 1U);
  EXPECT_EQ(file.position(6).line, 2U);
  EXPECT_EQ(file.position(8).line, 3U);
  EXPECT_EQ(file.text(file.line_at(4)), "x");
}

}  // namespace
}  // namespace sluice::frontend
