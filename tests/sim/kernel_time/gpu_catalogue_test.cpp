#include <algorithm>
#include <cstdlib>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "sim/machine/gpu.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using ::testing::AllOf;

std::string error_for(const char* name) {
  return error_of([&] { find_gpu(name, "--gpu"); });
}

TEST(FindGpu, TakesEverySpelling) {
  const std::vector<std::pair<const char*, const char*>> spellings = {
      {"NVIDIA GeForce RTX 4090", "rtx-4090"},
      {"4090", "rtx-4090"},
      {" RTX4090 ", "rtx-4090"},
      {"GeForce RTX\u2122 4090 24 GB", "rtx-4090"},
      {"NVIDIA GeForce RTX 4090 D", "rtx-4090d"},
      {"4070TiSuper", "rtx-4070-ti-super"},
      {"4060 ti 16gb", "rtx-4060-ti-16gb"},
      {"Tesla T4", "t4"},
      {"NVIDIA A10", "a10"},
      {"NVIDIA A10G", "a10g"},
      {"NVIDIA L40S", "l40s"},
      {"NVIDIA A100-SXM4-80GB", "a100-80gb-sxm"},
      {"NVIDIA A100 80GB PCIe", "a100-80gb-pcie"},
      {"A100-PCIE-40GB", "a100-40gb-pcie"},
      {"NVIDIA H100 80GB HBM3", "h100-80gb-sxm"},
      {"NVIDIA H100 PCIe", "h100-80gb-pcie"},
      {"NVIDIA H100 NVL", "h100-nvl"},
      {"H200 SXM 141GB HBM3e", "h200"},
      {"NVIDIA GH200 480GB", "gh200"},
      {"NVIDIA GB10", "gb10"},
      {"NVIDIA RTX 6000 Ada Generation", "rtx-6000-ada"},
      {"Quadro RTX 6000", "quadro-rtx-6000"},
      {"NVIDIA RTX A6000", "rtx-a6000"},
      {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition", "rtx-pro-6000"},
      {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtx-pro-6000-max-q"},
      {"NVIDIA GeForce RTX 3060", "rtx-3060-12gb"},
      {"NVIDIA GeForce RTX 3050 Laptop GPU", "rtx-3050-laptop"},
      {"3060 mobile", "rtx-3060-laptop"},
      {"Tesla P100", "p100"},
      {"Tesla P100-PCIE-16GB", "p100"},
      {"Tesla P100-SXM2-16GB", "p100-sxm"},
      {"Tesla V100-SXM2-32GB", "v100-32gb-sxm"},
      {"NVIDIA TITAN RTX", "titan-rtx"},
      {"TITAN X (Pascal)", "titan-x-pascal"},
      {"GeForce GTX TITAN X", "titan-x-maxwell"},
      {"Jetson AGX Orin 64GB", "jetson-agx-orin-64gb"},
  };
  for (const auto& [typed, name] : spellings) EXPECT_EQ(find_gpu(typed, "--gpu").name, name) << typed;
}

TEST(FindGpu, ListsTheVariantsOfAnAmbiguousName) {
  EXPECT_THAT(error_for("a100"), HasSubstr("a100-40gb-sxm, a100-80gb-sxm, a100-40gb-pcie, a100-80gb-pcie."));
  EXPECT_THAT(error_for("4060 ti"), HasSubstr("rtx-4060-ti-8gb, rtx-4060-ti-16gb."));
  EXPECT_THAT(error_for("RTX 6000"), HasSubstr("quadro-rtx-6000, rtx-6000-ada."));
}

TEST(FindGpu, NeverTakesARelativeForTheCard) {
  EXPECT_THAT(error_for("rtx-4091"), AllOf(HasSubstr("--gpu: unknown GPU"), HasSubstr("rtx-4090")));
  EXPECT_THAT(error_for("RTX 5080 Laptop GPU"),
              AllOf(HasSubstr("-laptop"), ::testing::Not(HasSubstr("rtx-5080"))));
  EXPECT_THAT(error_for("7900xtx"), HasSubstr("Only NVIDIA"));
  EXPECT_THAT(error_for("2x3090"), HasSubstr("machine.gpu_count"));
  EXPECT_THAT(error_for("RTX 3060 8GB"), HasSubstr("rtx-3060-12gb"));
  EXPECT_THAT(error_for("Quadro RTX 4000"), HasSubstr("unknown GPU"));
  EXPECT_THAT(error_for("NVIDIA H200 NVL"), HasSubstr("unknown GPU"));
  EXPECT_THAT(error_for("4090 99999999999GB"), HasSubstr("unknown GPU"));
  EXPECT_THAT(error_for(""), HasSubstr("unknown GPU"));
}

TEST(GpuCatalogue, HoldsEveryPublishedDataSheet) {
  REQUIRE_SHARED();
  const CsvTable published(read_text_file(shared_path("micro/gpus.csv"), mib), "gpus.csv", "name");
  const std::vector<Gpu> gpus = gpu_catalogue();
  for (const CsvRow& row : published.rows()) {
    const auto gpu = std::ranges::find(gpus, row.text("name"), &Gpu::name);
    ASSERT_NE(gpu, gpus.end()) << row.text("name");
    EXPECT_EQ(gpu->memory_bytes, row.number("memory_bytes"));
    EXPECT_EQ(gpu->memory_bytes_per_s, row.number("memory_bytes_per_s"));
    EXPECT_EQ(gpu->fp16_flops, row.number("fp16_flops"));
    EXPECT_EQ(gpu->tdp_watts, row.number("tdp_watts"));
  }
}

class OwnGpus : public ::testing::Test {
 protected:
  void SetUp() override { ::setenv("SPILLCAST_CATALOGUE", folder_.path().c_str(), 1); }
  void TearDown() override { ::unsetenv("SPILLCAST_CATALOGUE"); }

  void write_rows(const std::string& rows) {
    folder_.write("gpus.csv",
                  "name,compute_capability,sms,boost_clock_hz,memory_bytes,memory_bytes_per_s,l2_bytes,"
                  "fp32_flops,fp16_flops,pcie,tdp_watts\n" +
                      rows);
  }

  TemporaryFolder folder_;
};

TEST_F(OwnGpus, ExtendAndOverrideTheCatalogue) {
  const std::size_t built_in = gpu_catalogue().size();
  write_rows(
      "RTX-4090-48GB,8.9,128,2.52e9,51539607552,1e12,75e6,8e13,1.6e14,4.0 x16,450\n"
      "t4,7.5,40,1.59e9,16e9,3.2e11,4e6,8e12,6.5e13,3.0 x8,60\n");
  EXPECT_EQ(gpu_catalogue().size(), built_in + 1);
  EXPECT_EQ(find_gpu("4090 48 GB", "").memory_bytes, 48 * gib);
  EXPECT_EQ(find_gpu("4090", "").memory_bytes, 24 * gib);
  EXPECT_EQ(find_gpu("Tesla T4", "").tdp_watts, 60);
}

TEST_F(OwnGpus, AMistakeIsNamed) {
  write_rows("mine,8.9,128,2.52e9,48,1e12,75e6,8e13,1.6e14,4.0 x16,450\n");
  EXPECT_THAT(error_for("mine"), HasSubstr("gpus.csv, line 2, memory_bytes: '48' is not plausible"));
  write_rows("mine,8.9,128,2.52e9,48e9,1e12,75e6,8e13,1.6e14,agp,450\n");
  EXPECT_THAT(error_for("mine"), HasSubstr("line 2, pcie: unknown link 'agp'"));
  folder_.write("gpus.csv", "name,sms\nmine,3\n");
  EXPECT_THAT(error_for("mine"), HasSubstr("line 1: no column compute_capability"));
}

}  // namespace
}  // namespace spillcast
