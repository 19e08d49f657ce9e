#include "sim/machine/build_machine.hpp"

#include "sim/scenario/scenario.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// The keys leave out "machine.".
BuiltMachine build(std::vector<KeyValue> settings) {
  for (KeyValue& setting : settings) setting.key = "machine." + setting.key;
  return build_machine(read_scenario("", settings, ModelIs::optional).machine);
}

std::vector<std::string> default_keys(const BuiltMachine& built) {
  std::vector<std::string> keys;
  keys.reserve(built.defaults.size());
  for (const MachineDefault& taken : built.defaults) keys.push_back(taken.key);
  return keys;
}

TEST(BuildMachine, SaysEachDefaultThatItTakes) {
  const BuiltMachine bare = build({});
  EXPECT_EQ(bare.machine.gpus.at(0).gpu.name, "rtx-4090");
  EXPECT_THAT(default_keys(bare),
              ::testing::IsSupersetOf({"machine.gpu", "machine.pcie", "machine.ram", "machine.ram_kind",
                                       "machine.cpu_cores", "machine.disk_read", "machine.disk_write"}));
  const BuiltMachine stated = build({{"gpu", "t4"},
                                     {"gpu_used", "0B"},
                                     {"pcie", "3.0 x16"},
                                     {"ram", "8GB"},
                                     {"ram_bandwidth", "9GB/s"},
                                     {"cpu_cores", "2"},
                                     {"cpu_isa", "avx2"},
                                     {"cpu_clock", "2GHz"},
                                     {"disk_read", "1GB/s"},
                                     {"disk_write", "1GB/s"}});
  EXPECT_THAT(default_keys(stated), IsEmpty());
  EXPECT_THAT(stated.warnings, IsEmpty());
}

TEST(BuildMachine, EveryCatalogueGpuHasRoomAndALink) {
  for (const Gpu& gpu : gpu_catalogue()) {
    const Machine machine = build({{"gpu", gpu.name}}).machine;
    const Accelerator& card = machine.gpus.at(0);
    EXPECT_GT((machine.unified() ? machine.ram : card.memory).usable(), gpu.memory_bytes / 2) << gpu.name;
    EXPECT_EQ(card.link.h2d_bytes_per_s == 0, gpu.pcie == "unified") << gpu.name;
  }
}

TEST(BuildMachine, TheCardLimitsTheSlotAndTheSlotTheCard) {
  const BuiltMachine built = build({{"gpu", "rtx-4060"}, {"pcie", "3.0 x16"}});
  EXPECT_EQ(built.machine.gpus[0].link.name, "PCIe 3.0 x8");
  EXPECT_THAT(built.warnings, ElementsAre(HasSubstr("runs on PCIe 3.0 x8")));
  EXPECT_EQ(build({{"pcie", "x4"}}).machine.gpus[0].link.name, "PCIe 4.0 x4");
  EXPECT_THAT(build({{"pcie", "3.0 x4"}}).warnings, IsEmpty());
}

TEST(BuildMachine, MeasuredRatesAreTakenExactly) {
  const Machine machine =
      build({{"link_h2d", "25GB/s"}, {"link_d2h", "7GB/s"}, {"ram_bandwidth", "200GB/s"}}).machine;
  EXPECT_EQ(machine.gpus[0].link.h2d_bytes_per_s, 25e9);
  EXPECT_EQ(machine.gpus[0].link.d2h_bytes_per_s, 7e9);
  EXPECT_EQ(machine.ram_bytes_per_s, 200e9);
  EXPECT_EQ(machine.cpu.read_bytes_per_s, 200e9);
}

TEST(BuildMachine, RamRatesAreNearPublishedOnes) {
  const auto rate = [](const char* kind, const char* channels) {
    return build({{"ram_kind", kind}, {"ram_channels", channels}}).machine.ram_bytes_per_s;
  };
  // Core i7-1260P, Threadripper PRO 7965WX and two EPYC 7452.
  EXPECT_NEAR(rate("DDR4-2400", "2") / 33.7e9, 1, 0.06);
  EXPECT_NEAR(rate("ddr5 4800 MT/s", "8") / 225e9, 1, 0.06);
  EXPECT_NEAR(rate("DDR4-2666", "16") / 226.2e9, 1, 0.06);
  EXPECT_THAT(error_of([&] { rate("DDR5-56", "2"); }), HasSubstr("not a speed of DDR5"));
  EXPECT_THAT(error_of([&] { rate("SDRAM", "2"); }), HasSubstr("unknown kind of RAM"));
}

TEST(BuildMachine, TheHostSuitsItsSizeAndCores) {
  EXPECT_GT(build({{"ram", "512GB"}}).machine.ram_bytes_per_s,
            2 * build({{"ram", "64GB"}}).machine.ram_bytes_per_s);
  EXPECT_EQ(build({{"ram", "512GB"}, {"cpu_cores", "2"}}).machine.cpu.read_bytes_per_s, 20e9);
  const BuiltMachine twin = build({{"cpu", "2x Imaginary 9000"}});
  EXPECT_EQ(twin.machine.cpu.sockets, 2);
  EXPECT_THAT(twin.warnings, ElementsAre(HasSubstr("'2x Imaginary 9000' is unknown")));
}

TEST(BuildMachine, UnifiedMemoryIsOnePool) {
  const Machine machine = build({{"gpu", "jetson-tx2"}, {"gpu_used", "1GiB"}, {"ram_used", "1GiB"}}).machine;
  ASSERT_TRUE(machine.unified());
  EXPECT_EQ(machine.ram.total, 8 * gib);
  EXPECT_EQ(machine.ram.other_programs, 2 * gib);
  EXPECT_EQ(machine.ram_bytes_per_s, 59.7e9);
  EXPECT_EQ(machine.gpus[0].memory.usable(), 0);
  EXPECT_THAT(build({{"gpu", "gb10"}, {"pcie", "4.0 x16"}}).warnings, Contains(HasSubstr("unified memory")));
}

TEST(BuildMachine, TheBudgetBelongsToTheDevice) {
  const Machine cpu = build({{"budget", "200MiB"}}).machine;
  EXPECT_EQ(cpu.device, DeviceKind::cpu);
  EXPECT_TRUE(cpu.gpus.empty());
  EXPECT_EQ(cpu.ram.usable(), 200 * mib);
  for (const KeyValue& gpu : {KeyValue{"device", "cuda"}, {"gpu", "t4"}}) {
    const Machine machine = build({gpu, {"budget", "2GiB"}}).machine;
    EXPECT_EQ(machine.gpus.at(0).memory.usable(), 2 * gib);
    EXPECT_FALSE(machine.ram.budget);
  }
  EXPECT_EQ(build({{"budget", "100GiB"}}).machine.ram.total, 128 * gib);
}

TEST(BuildMachine, ContradictionsAreRefused) {
  EXPECT_THAT(error_of([] {
                build({{"gpu", "t4"}, {"budget", "17GiB"}});
              }),
              HasSubstr("16.0 GiB of GPU memory"));
  EXPECT_THAT(error_of([] { build({{"ram", "8GB"}, {"budget", "9GiB"}}); }), HasSubstr("8.00 GiB of RAM"));
  EXPECT_THAT(error_of([] { build({{"ram", "8GB"}, {"ram_used", "9GiB"}}); }), HasSubstr("machine.ram_used"));
  EXPECT_THAT(error_of([] { build({{"gpu", "none"}, {"device", "cuda"}}); }), HasSubstr("needs a GPU"));
  EXPECT_THAT(error_of([] { build({{"gpu", "rtx-4091"}, {"device", "cpu"}}); }), HasSubstr("rtx-4090"));
}

TEST(BuildMachine, TheSystemAndRuntimeTakeTheirShare) {
  EXPECT_EQ(build({{"os", "Windows"}}).machine.pin_limit, 32 * gib);
  EXPECT_EQ(build({{"os", "wsl"}}).machine.pin_limit, gib);
  const Machine plain = build({}).machine;
  EXPECT_EQ(plain.pin_limit, plain.ram.usable());
  EXPECT_GT(build({{"runtime", "pytorch-eager"}}).machine.gpus[0].memory.runtime,
            plain.gpus[0].memory.runtime);
}

}  // namespace
}  // namespace spillcast
