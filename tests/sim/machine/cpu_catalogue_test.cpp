#include "sim/machine/cpu_catalogue.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "sim/catalogue/catalogue_table.hpp"
#include "sim/machine/build_machine.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

std::string found(std::string_view name) {
  return find_cpu(name).value_or(CpuSheet{"unknown"}).name;
}

BuiltMachine machine_with(const std::string& cpu) {
  return build_machine({.cpu = TypedName{cpu, "machine.cpu"}});
}

TEST(CpuCatalogue, EveryNameFindsItself) {
  const CatalogueTable cpus("cpus.csv", {"name"});
  ASSERT_GT(cpus.rows().size(), 200);
  for (const CsvRow* row : cpus.rows()) EXPECT_EQ(found(row->text("name")), row->text("name"));
}

TEST(CpuCatalogue, TheUsersLastRowOfANameCounts) {
  const TemporaryFolder folder;
  folder.write("cpus.csv",
               "name,cores,isa,clock_ghz,ram_channels,ram_kind\n"
               "Ryzen 9 7950X,3,avx2,4,2,DDR5\nRYZEN 9 7950x,5,avx2,4,2,DDR5\n");
  ::setenv("SPILLCAST_CATALOGUE", folder.path().c_str(), 1);
  EXPECT_EQ(find_cpu("7950X").value_or(CpuSheet{}).cores, 5);
  EXPECT_EQ(found("EPYC 7742"), "EPYC 7742");
  ::unsetenv("SPILLCAST_CATALOGUE");
}

TEST(CpuCatalogue, TakesTheKernelsSpellings) {
  EXPECT_EQ(found("AMD Ryzen 9 7950X 16-Core Processor"), "Ryzen 9 7950X");
  EXPECT_EQ(found("AMD Ryzen 5 2600 Six-Core Processor"), "Ryzen 5 2600");
  EXPECT_EQ(found("AMD Ryzen 7 PRO 7840U w/ Radeon 780M Graphics"), "Ryzen 7 7840U");
  EXPECT_EQ(found("AMD RYZEN AI MAX+ 395 w/ Radeon 8060S"), "Ryzen AI Max+ 395");
  EXPECT_EQ(found("AMD Ryzen Threadripper PRO 7965WX 24-Cores"), "Ryzen Threadripper PRO 7965WX");
  EXPECT_EQ(found("AMD EPYC 7443P 24-Core Processor"), "EPYC 7443");
  EXPECT_EQ(found("13th Gen Intel(R) Core(TM) i9-13900KF"), "Core i9-13900K");
  EXPECT_EQ(found("Intel(R) Xeon(R) CPU E5-2696 v3 @ 2.30GHz"), "Xeon E5-2696 v3");
  EXPECT_EQ(found("INTEL(R) XEON(R) PLATINUM 8592+"), "Xeon Platinum 8592+");
  EXPECT_EQ(found("Intel(R) Core(TM) Ultra 9 285K"), "Core Ultra 9 285K");
}

TEST(CpuCatalogue, TakesPeoplesSpellings) {
  EXPECT_EQ(found("7950x"), "Ryzen 9 7950X");
  EXPECT_EQ(found("ryzen9-5950x"), "Ryzen 9 5950X");
  EXPECT_EQ(found("intel-core i5 13600k"), "Core i5-13600K");
  EXPECT_EQ(found("e5-2680v4"), "Xeon E5-2680 v4");
  EXPECT_EQ(found("Xeon 8480 (engineering sample)"), "Xeon Platinum 8480+");
  for (const char* two : {"2x EPYC 9115", "2 x EPYC 9115", "2× EPYC 9115"})
    EXPECT_EQ(found(two), "EPYC 9115");
}

TEST(CpuCatalogue, NeverGuesses) {
  // Both makers sell a 7700, and the E5-2680 came in several versions.
  for (const char* name :
       {"7700", "E5-2680", "Xeon v4", "Xeon @ 2.00GHz", "AMD EPYC", "Ryzen 9", "", "((", "2x"}) {
    EXPECT_EQ(found(name), "unknown") << name;
  }
}

TEST(CpuCatalogue, ANameIsEnough) {
  const BuiltMachine built = machine_with("Ryzen 9 7950X");
  EXPECT_TRUE(built.warnings.empty());
  EXPECT_EQ(built.machine.cpu.cores, 16);
  EXPECT_EQ(built.machine.cpu.isa, Isa::avx512);
  // Zen 4 runs a 512-bit instruction as two halves.
  EXPECT_DOUBLE_EQ(built.machine.cpu.vector_share, 0.5);
  EXPECT_EQ(machine_with("2x EPYC 7742").machine.cpu.cores, 128);
}

TEST(CpuCatalogue, OneChipletCannotReadAllThatTheRamGives) {
  // Its link carries 32 bytes a cycle at 2 GHz.
  const Machine machine = machine_with("Ryzen 7 9700X").machine;
  EXPECT_LE(machine.cpu.read_bytes_per_s, 64e9);
  EXPECT_GT(machine.ram_bytes_per_s, 64e9);
}

}  // namespace
}  // namespace spillcast
