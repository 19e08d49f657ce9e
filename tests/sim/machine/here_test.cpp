#include "sim/here/here.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "sim/machine/build_machine.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

/// A desktop with one module of RAM, an NVMe drive on /home and a SATA drive for the rest.
class Here : public testing::Test {
 protected:
  void SetUp() override {
    std::string cpuinfo;
    for (int thread = 0; thread < 32; ++thread) {
      cpuinfo += fmt::format(
          "processor\t: {}\nmodel name\t: AMD Ryzen 9 7950X 16-Core Processor\ncpu MHz\t\t: 400.0\n"
          "physical id\t: 0\ncore id\t\t: {}\nflags\t\t: fpu avx2 avx512f\n\n",
          thread, thread % 16);
    }
    put("/proc/cpuinfo", cpuinfo);
    put("/proc/meminfo", "MemTotal:       33554432 kB\nMemFree: 1 kB\nMemAvailable:   29360128 kB\n");
    put("/run/udev/data/+dmi:id",
        "E:MEMORY_DEVICE_0_PRESENT=0\nE:MEMORY_DEVICE_1_SIZE=34359738368\n"
        "E:MEMORY_DEVICE_1_TYPE=DDR5\nE:MEMORY_DEVICE_1_CONFIGURED_SPEED_MTS=4800\n");
    put("/proc/self/mountinfo",
        "1 0 8:0 / / rw - ext4 /dev/sda rw\n2 1 259:2 / /home rw - ext4 /dev/nvme0n1p2 rw\n");
    put("/sys/dev/block/8:0/device/vendor", "ATA     \n");
    put("/sys/dev/block/8:0/queue/rotational", "0\n");
    put("/sys/block/nvme0n1/nvme0n1p2/partition", "2\n");
    put("/sys/block/nvme0n1/device/device/current_link_speed", "16.0 GT/s PCIe\n");
    put("/sys/block/nvme0n1/device/device/current_link_width", "4\n");
    link("/sys/dev/block/259:2", "/sys/block/nvme0n1/nvme0n1p2");
  }

  void put(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root.path() + path).parent_path());
    root.write(path.substr(1), text);
  }

  void link(const std::string& path, const std::string& target) const {
    std::filesystem::create_directories(std::filesystem::path(root.path() + path).parent_path());
    std::filesystem::create_symlink(root.path() + target, root.path() + path);
  }

  std::map<std::string, std::string> keys() const {
    std::map<std::string, std::string> found;
    for (const KeyValue& setting : detect_machine(system).settings)
      found[setting.key.substr(8)] = setting.value;
    return found;
  }

  Machine machine(const std::string& file, std::vector<KeyValue> settings) const {
    for (const KeyValue& setting : detect_machine(system).settings) settings.push_back(setting);
    return build_machine(read_scenario(file, settings, ModelIs::optional).machine).machine;
  }

  TemporaryFolder root;
  System system{root.path(), "/home/ada", "NVIDIA GeForce RTX 4090, 24564, 900, 4, 8\n"};
};

TEST_F(Here, ReadsADesktop) {
  // Four lanes of 16 GT/s are 8 GB/s, of which a drive gets 0.82.
  const std::map<std::string, std::string> expected{
      {"gpu", "rtx-4090"},       {"pcie", "4.0 x8"},        {"gpu_memory", "24564 MiB"},
      {"gpu_used", "900 MiB"},   {"cpu", "Ryzen 9 7950X"},  {"cpu_sockets", "1"},
      {"cpu_cores", "16"},       {"cpu_isa", "avx512"},     {"ram", "32768 MiB"},
      {"ram_used", "4096 MiB"},  {"ram_kind", "DDR5-4800"}, {"ram_channels", "1"},
      {"disk_read", "6.56 GB/s"}};
  EXPECT_EQ(keys(), expected);
  system.working_folder = "/homeless";
  EXPECT_EQ(keys()["disk_read"], "540 MB/s");
}

TEST_F(Here, FindsADiskWhoseMountPointHasASpace) {
  put("/proc/self/mountinfo", "1 0 8:0 / / rw\n2 1 259:2 / /media/My\\040Drive rw\n");
  system.working_folder = "/media/My Drive/models";
  EXPECT_EQ(keys()["disk_read"], "6.56 GB/s");
}

TEST_F(Here, KeysOfTheUserOverrideItAndWhatBelongsToThem) {
  const Machine other = machine(root.write("box.toml", "machine.ram = '128GiB'"), {{"machine.gpu", "t4"}});
  EXPECT_EQ(other.ram.total, 128 * gib);
  EXPECT_EQ(other.ram.other_programs, 0);
  EXPECT_EQ(other.gpus.at(0).gpu.name, "t4");
  EXPECT_EQ(other.gpus.at(0).memory.other_programs, 0);
  EXPECT_EQ(other.cpu.cores, 16);
}

TEST_F(Here, ListsSeveralGpusWithTheirOwnLinks) {
  system.gpu_listing = "NVIDIA GeForce RTX 3090, 24576, 1, 4, 16\nNVIDIA GeForce RTX 3060, 12288, 1, 3, 4\n";
  const Machine box = machine("", {});
  ASSERT_EQ(box.gpus.size(), 2);
  EXPECT_EQ(box.gpus[1].memory.total, 12 * gib);
  // Twice the rate a lane, and four times the lanes.
  EXPECT_NEAR(box.gpus[0].link.h2d_bytes_per_s / box.gpus[1].link.h2d_bytes_per_s, 8, 1);
}

TEST_F(Here, LeavesOutAnUnknownCardBesideAKnownOne) {
  system.gpu_listing = "NVIDIA Imagined 710, 2048, 900, 2, 8\nNVIDIA GeForce RTX 3090, 24576, 1, 4, 16\n";
  EXPECT_EQ(keys()["gpu"], "rtx-3090");
  EXPECT_EQ(keys()["gpu_used"], "1 MiB");
  EXPECT_NE(detect_machine(system).warnings.at(0).find("Imagined 710"), std::string::npos);
}

TEST_F(Here, WarnsThatTheBusiestGpuCountsForAll) {
  system.gpu_listing =
      "NVIDIA GeForce RTX 3090, 24576, 9000, 4, 16\nNVIDIA GeForce RTX 3090, 24576, 1, 4, 16\n";
  EXPECT_NE(detect_machine(system).warnings.at(0).find("1 to 9000 MiB"), std::string::npos);
}

TEST_F(Here, AsksTheDriverWhereThereIsNoListing) {
  system.gpu_listing = "";
  put("/sys/devices/bridge/max_link_speed", "8.0 GT/s PCIe\n");
  for (const auto& [name, text] : {std::pair{"max_link_speed", "16.0 GT/s PCIe"},
                                   {"current_link_width", "16"},
                                   {"class", "0x030000"},
                                   {"vendor", "0x10de"}}) {
    put(std::string("/sys/devices/bridge/card/") + name, text);
  }
  link("/sys/bus/pci/devices/0000:01:00.0", "/sys/devices/bridge/card");
  EXPECT_EQ(keys()["gpu"], "none");
  EXPECT_EQ(detect_machine(system).warnings.size(), 1);

  put("/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t NVIDIA GeForce RTX 3090\nIRQ: 9\n");
  EXPECT_EQ(keys()["gpu"], "rtx-3090");
  EXPECT_EQ(keys()["pcie"], "3.0 x16");
}

TEST_F(Here, ReadsAnArmContainerWithUnifiedMemory) {
  put("/proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd\n\nprocessor\t: 1\nFeatures\t: fp asimd\n");
  put("/sys/fs/cgroup/memory.max", "8589934592\n");
  system.gpu_listing = "NVIDIA GB10, [N/A], [N/A], 1, 1\n";
  const Machine box = machine("", {});
  EXPECT_TRUE(box.unified());
  EXPECT_EQ(box.cpu.isa, Isa::neon);
  EXPECT_EQ(box.cpu.cores, 2);
  EXPECT_EQ(box.ram.total, 8 * gib);
}

TEST_F(Here, AnUnknownGpuIsNamedAndCanBeOverridden) {
  system.gpu_listing = "NVIDIA Imagined 9000, 1024, 0, 4, 16\n";
  EXPECT_NE(error_of([&] { machine("", {}); }).find("--here, machine.gpu: unknown GPU"), std::string::npos);
  EXPECT_EQ(machine("", {{"machine.gpu", "t4"}}).gpus.at(0).gpu.name, "t4");
}

}  // namespace
}  // namespace spillcast
