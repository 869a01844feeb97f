#include "tools/support/depfile.hpp"

#include <gtest/gtest.h>

namespace sluice::tools {
namespace {

TEST(Depfile, EscapesWhatMakeWouldSplitOrExpand) { EXPECT_EQ(escape_for_make("a b#c$d"), R"(a\ b\#c$$d)"); }

TEST(Depfile, ReadsBackWhatItWrites) {
  const std::vector<std::string> files{"plain.h", "with space/a.h", "cost$.h", "#1.h", "c:olon.h"};
  EXPECT_EQ(parse_depfile(format_depfile({"object"}, files, false)), files);
}

TEST(Depfile, GivesPhonyTargetsToHeadersOnly) {
  EXPECT_EQ(format_depfile({"a.o"}, {"a.xcpp", "b.xhpp"}, true), "a.o: \\\n  a.xcpp \\\n  b.xhpp\nb.xhpp:\n");
}

}  // namespace
}  // namespace sluice::tools
