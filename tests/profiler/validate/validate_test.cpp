#include "api/validate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/error_summary.hpp"
#include "sim/machine/gpu_time.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

TEST(ErrorSummary, NoGroupDecidesTheMedianByItsSize) {
  // The groups' medians are 0.2, 0.6 and 1. The 90th percentile lies 0.9 x 5 = 4.5 places up.
  const ErrorSummary summary =
      summarise_errors({{"a", 0.1}, {"a", 0.2}, {"a", 0.3}, {"b", 0.5}, {"b", 0.7}, {"c", 1}});
  EXPECT_DOUBLE_EQ(summary.median, 0.6);
  EXPECT_DOUBLE_EQ(summary.row_median, 0.4);
  EXPECT_DOUBLE_EQ(summary.p90, 0.85);
}

TEST(PublishedKernels, GemmsMeetTheirTargets) {
  REQUIRE_SHARED();
  std::vector<GroupedError> narrow;
  std::vector<GroupedError> wide;
  for (const KernelRow& row : validate({shared_path("micro/gemm.csv")}).kernels) {
    ASSERT_EQ(row.problem, "");
    (row.type == "gemm fp32" ? wide : narrow).push_back({row.gpu, row.error});
  }
  EXPECT_LE(summarise_errors(narrow).median, 0.11);
  EXPECT_LE(summarise_errors(narrow).p90, 0.40);
  EXPECT_LE(summarise_errors(wide).median, 0.20);
}

TEST(PublishedKernels, AttentionAndElementwiseMeetTheirTargets) {
  REQUIRE_SHARED();
  for (const char* table : {"micro/attention.csv", "micro/elementwise.csv"}) {
    const Validation validation = validate({shared_path(table)});
    EXPECT_EQ(validation.overall.rows, validation.kernels.size()) << table;
    EXPECT_LE(validation.overall.median_error, 0.20) << table;
  }
}

TEST(PublishedKernels, ConvolutionsMeetTheirTarget) {
  REQUIRE_SHARED();
  const Validation validation = validate({shared_path("micro/conv.csv")});
  EXPECT_EQ(validation.overall.rows, validation.kernels.size());
  EXPECT_LE(validation.overall.median_error, 0.25);
}

/// Rows that take the model's time, and `overhead` more.
std::string made_up_rows(const char* source, int count, double overhead) {
  const Gpu gpu = find_gpu("t4", "");
  std::string rows;
  for (int m = 1; m <= count; ++m) {
    const double seconds = kernel_time(gpu, GemmShape{.m = 50.0 * m, .n = 1024, .k = 1024}).seconds;
    rows += fmt::format("t4,fp16,{},1024,1024,{},{}\n", 50 * m, seconds + overhead, source);
  }
  return rows;
}

TEST(Validate, FitsABoundedOverheadForEachSourceWithEnoughRows) {
  const TemporaryFolder folder;
  const Validation validation = validate({folder.write(
      "t.csv", "gpu,dtype,m,n,k,seconds,source\n" + made_up_rows("a", 20, 30e-6) +
                   made_up_rows("b", 19, 30e-6) + made_up_rows("c", 20, 1) + made_up_rows("d", 20, -1e-6))});
  ASSERT_EQ(validation.overheads.size(), 4);
  EXPECT_NEAR(validation.overheads[0].seconds, 30e-6, 1e-12);
  EXPECT_EQ(validation.overheads[1].seconds, 0);
  EXPECT_EQ(validation.overheads[2].seconds, 100e-6);
  EXPECT_EQ(validation.overheads[3].seconds, 0);
  EXPECT_NEAR(validation.kernels[0].error, 0, 1e-9);
}

TEST(Validate, RefusesWhatIsNoTableOfTimings) {
  const TemporaryFolder folder;
  const auto problem = [&](const char* text) {
    return error_of([&] { validate({folder.write("t.csv", text)}); });
  };
  EXPECT_THAT(problem("gpu,dtype,m,n,seconds\n"), HasSubstr("t.csv, line 1: no column k"));
  EXPECT_THAT(problem("gpu,dtype,size,seconds\n"), HasSubstr("not those of GEMM, attention"));
  EXPECT_THAT(problem("gpu,dtype,m,n,k,seconds\n"), HasSubstr("no rows"));
  EXPECT_THAT(problem("gpu,dtype,m,n,k,seconds\nt4,fp16,1,1,1,0\n"), HasSubstr("line 2, seconds"));
  EXPECT_THAT(problem("gpu,dtype,batch,m,n,k,seconds\nt4,fp16,,1,1,1,1\n"), HasSubstr("line 2, batch"));
  EXPECT_THAT(problem("gpu,dtype,op,rows,cols,seconds\nt4,fp16,fft,1,1,1\n"), HasSubstr("line 2, op"));
}

TEST(ValidateCommand, KeepsEveryRowInOrderAndGoesOnPastABadOne) {
  const TemporaryFolder folder;
  const std::string gemm = folder.write("gemm.csv",
                                        "GPU;dtype;m;n;k;seconds\n"
                                        "Tesla T4;FP16;1;4096;4096;0,00015\n"
                                        "t5;fp16;1;4096;4096;0,00015\n");
  const std::string norm =
      folder.write("norm.csv", "gpu,dtype,op,rows,cols,seconds\n4090,bf16,rmsnorm,1,4096,2e-6");
  const Outcome outcome = run_spillcast({"validate", gemm, norm, "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("gemm.csv, line 3, gpu: unknown GPU 't5'"));
  const Value report = outcome.json();
  EXPECT_EQ(report.find("version")->integer(), 1);
  const std::vector<Value>& rows = report.find("rows")->items();
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0].find("measured")->number(), 0.00015);
  EXPECT_EQ(rows[1].find("predicted")->kind(), Value::Kind::null);
  const auto error = [](const Value& row) {
    return std::abs(row.find("predicted")->number() / row.find("measured")->number() - 1);
  };
  EXPECT_NEAR(report.find("median_error")->number(), (error(rows[0]) + error(rows[2])) / 2, 1e-9);
  EXPECT_THAT(run_spillcast({"validate", gemm, norm}).out, HasSubstr("over 2 of 3 rows"));
}

TEST(ListGpusCommand, ShowsEveryCard) {
  EXPECT_THAT(run_spillcast({"list", "gpus"}).out, ::testing::ContainsRegex("rtx-4090 +ada +24.0 GiB"));
  const Value report = run_spillcast({"list", "gpus", "--json"}).json();
  EXPECT_EQ(report.find("gpus")->items().size(), gpu_catalogue().size());
}

}  // namespace
}  // namespace spillcast
