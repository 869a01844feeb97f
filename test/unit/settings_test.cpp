#include "runtime/src/support/settings.hpp"

#include <gtest/gtest.h>

#include "runtime/src/support/platform.hpp"
#include "tools/support/files.hpp"

namespace sluice::detail {
namespace {

TEST(Settings, TakesAThreadCountAndASeed) {
  const Settings parsed = Settings::parse("12", "chaos:7");
  EXPECT_EQ(parsed.threads, 12);
  EXPECT_TRUE(parsed.threads_are_fixed);
  EXPECT_EQ(parsed.strategy, Strategy::chaos);
  EXPECT_EQ(parsed.chaos_seed, 7U);
}

TEST(Settings, UsesTheDefaultsForBadValues) {
  testing::internal::CaptureStderr();
  const Settings parsed = Settings::parse("3x", "chaos:\n");
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "sluice: ignoring SLUICE_THREADS=3x: expected a number from 1 to 4096\n"
            "sluice: ignoring SLUICE_TUNE=chaos: : expected auto, off, nelder-mead, hill-climb, anneal, chaos or "
            "chaos:SEED\n");
  EXPECT_EQ(parsed.threads, available_cores());
  EXPECT_EQ(parsed.strategy, Strategy::automatic);
}

class Cgroup : public testing::Test {
 protected:
  void put(const char* name, const char* text) const {
    tools::make_folder((mount_.path() / name).parent_path());
    tools::write_file(mount_.path() / name, text);
  }
  int cores(const char* membership) const { return cgroup_cores(mount_.path(), membership); }
  std::size_t memory(const char* membership) const { return cgroup_memory(mount_.path(), membership); }

 private:
  tools::TemporaryFolder mount_;
};

TEST_F(Cgroup, TheTightestQuotaOnTheWayToTheRootCounts) {
  put("cpu.max", "max 100000\n");
  put("outer/cpu.max", "250000 100000\n");
  put("outer/inner/cpu.max", "800000 100000\n");
  EXPECT_EQ(cores("0::/outer/inner\n"), 3);
  EXPECT_EQ(cores("0::/\n"), 0);
}

TEST_F(Cgroup, VersionOneIsReadToo) {
  put("cpu/cpu.cfs_quota_us", "200000\n");
  put("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores("5:cpuset:/job\n4:cpu,cpuacct:/job\n"), 2);
  EXPECT_EQ(cores("5:cpuset:/job\n"), 0);
}

TEST_F(Cgroup, LimitsMemoryInBothVersions) {
  put("outer/memory.max", "3000000\n");
  put("outer/inner/memory.max", "max\n");
  put("memory/job/memory.limit_in_bytes", "5000\n");
  EXPECT_EQ(memory("0::/outer/inner\n"), 3'000'000U);
  EXPECT_EQ(memory("0::/\n"), SIZE_MAX);
  EXPECT_EQ(memory("4:memory:/job\n"), 5000U);
}

}  // namespace
}  // namespace sluice::detail
