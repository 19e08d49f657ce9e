#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/program.hpp"

namespace spillcast {
namespace {

// Four layers of a 7B model, all streamed over the link or all computed from RAM.
const std::string small_job =
    "spillcast predict --model llama-2-7b --layers 4 --prompt 0 --output 2 --ram 64GiB ";
const std::string streamed = small_job + "--gpu rtx-4090 --set plan.weights.ram=1 ";
const std::string on_cpu = small_job + "--gpu none --set 'machine.cpu=Core i9-13900K' ";

Value report(const std::string& command) {
  const Outcome outcome = run_shell(command + " --json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.json();
}

double speed(const std::string& command) {
  return report(command).find("decode_tokens_per_s")->number();
}

double range_width(const std::string& command) {
  const Value range = *report(command).find("range")->find("decode_tokens_per_s");
  return range.items()[1].number() / range.items()[0].number();
}

Value verdict(const std::string& command, double measured) {
  return report(fmt::format("{} --measured decode_tokens_per_s={}", command, measured))
      .find("measured")
      ->items()
      .at(0);
}

std::string first_cause(const Value& verdict) {
  return verdict.find("causes")->items().at(0).find("name")->text();
}

TEST(Ranges, ADefaultWidensThemOnlyWhereItLimits) {
  const std::string ram = "--set machine.ram_kind=DDR5-5600 --set machine.ram_channels=2";
  EXPECT_GT(range_width(on_cpu), 1.1 * range_width(on_cpu + ram));
  EXPECT_NEAR(range_width(streamed), range_width(streamed + ram), 0.01);
}

TEST(Ranges, TheMostUsefulFactIsAboutTheLimit) {
  const auto key = [](const std::string& command) {
    return report(command).find("would_narrow_range")->find("key")->text();
  };
  EXPECT_EQ(key(on_cpu), "machine.ram_kind");
  EXPECT_EQ(key(streamed), "machine.pcie");
  EXPECT_EQ(key(streamed + "--pcie '4.0 x16'"), "machine.link_h2d");
}

TEST(Measured, ThePredictionItselfIsNormal) {
  const Value found = verdict(streamed, speed(streamed));
  EXPECT_TRUE(found.find("normal")->flag());
  EXPECT_TRUE(found.find("causes")->items().empty());
}

TEST(Measured, FindsAPlantedNarrowLink) {
  const double slow = speed(streamed + "--pcie '4.0 x4'");
  const Value found = verdict(streamed, slow);
  EXPECT_FALSE(found.find("normal")->flag());
  EXPECT_EQ(first_cause(found), "link");
  EXPECT_NEAR(found.find("causes")->items()[0].find("predicted")->number() / slow, 1, 0.1);
}

TEST(Measured, FindsAPlantedEmptyChannel) {
  EXPECT_EQ(first_cause(verdict(on_cpu, speed(on_cpu + "--set machine.ram_channels=1"))), "ram_channels");
}

TEST(Measured, FindsPlantedSwapping) {
  const std::string mapped = on_cpu + "--set plan.weights.ram=1 --set plan.host_memory=mmap ";
  EXPECT_EQ(first_cause(verdict(mapped, speed(mapped + "--set machine.ram_used=61.5GiB"))), "swapping");
}

TEST(Measured, SaysSoWhereNothingExplainsIt) {
  const Outcome outcome = run_shell(streamed + "--measured 'decode_tokens_per_s=1e6 t/s'");
  EXPECT_NE(outcome.out.find("faster than is normal"), std::string::npos) << outcome.out;
  EXPECT_TRUE(verdict(streamed, 1e6).find("causes")->items().empty());
}

TEST(Measured, RefusesWhatIsNoFigure) {
  for (const char* text : {"12.3", "speed=1", "prefill_tokens_per_s=1", "total_s=0",
                           "total_s=", "total_s=nan", "decode_tokens_per_s=-1", "decode_tokens_per_s=12,3"}) {
    const Outcome outcome = run_shell(streamed + "--measured " + text);
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_NE(outcome.err.find("--measured"), std::string::npos) << outcome.err;
  }
}

TEST(Here, DescribesThisComputer) {
  const Outcome outcome = run_shell("spillcast predict --model gpt2 --layers 1 --output 2 --here --gpu none");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_NE(outcome.out.find("Read from this machine"), std::string::npos) << outcome.out;
}

}  // namespace
}  // namespace spillcast
