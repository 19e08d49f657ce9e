#include <gmock/gmock.h>

#include "base/text.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(GpuCheck, RunsEndToEndOnTheCpu) {
  using ::testing::HasSubstr;
  const TemporaryFolder folder;
  const Outcome outcome =
      run_shell(shell_quoted(source_path("scripts/gpu-check")) + " --quick --device cpu --build " +
                shell_quoted(binary_path("")) + " " + shell_quoted(folder.path()));
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("cpu_device_test: passed"));
  EXPECT_THAT(outcome.out, HasSubstr("median calibrated error"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("small-cnn_train_batch8_disk_recompute-none . 0"));
  EXPECT_EQ(run_shell("cat " + shell_quoted(folder.path("report.md"))).out, outcome.out);
  EXPECT_THAT(run_shell("tar tf " + shell_quoted(folder.path("traces.tar"))).out,
              HasSubstr("opt-125m_batch1_disk_prefetch1.measured.json.gz"));
}
#endif

}  // namespace
}  // namespace spillcast
