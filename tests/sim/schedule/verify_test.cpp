#include "sim/schedule/verify.hpp"

#include <algorithm>
#include <utility>

#include "sim/schedule/allocate.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

class Verify : public ::testing::Test {
 protected:
  Phase& decode() { return schedule.phases.back(); }

  Step& first(StreamKind stream, Role role) {
    return *std::ranges::find_if(decode().steps, [&](const Step& step) {
      return schedule.streams[step.stream].kind == stream && step.kind != StepKind::gather &&
             schedule.graph->tensors[decode().reads(step)[0].tensor].role == role;
    });
  }

  Range& written_by(const Step& step) { return decode().ranges[step.first_range + step.read_count]; }
  std::string flaw() const { return verify(schedule).value_or("none"); }

  Schedule schedule = forecast(situation_from("model.name=llama-3.2-1b model.layers=4 job.prompt=8 "
                                              "job.output=9 plan.weights=ram plan.kv=ram"))
                          .schedule;
};

TEST_F(Verify, AWaitOnTheIterationBeforeIsNeededToo) {
  ASSERT_EQ(flaw(), "none");
  for (Step& step : decode().steps)
    std::erase_if(step.waits, [](const Wait& wait) { return wait.iterations_back > 0; });
  EXPECT_THAT(flaw(), HasSubstr("of the iteration before"));
}

TEST_F(Verify, AWaitForALaterStepIsADeadlock) {
  decode().steps[3].waits.push_back({4, 0});
  EXPECT_THAT(flaw(), HasSubstr("decode, step 3: it waits for a step issued after it"));
}

TEST_F(Verify, ACopyToTheWrongPlaceLeavesAReadWithoutItsData) {
  const Step& copy = first(StreamKind::load, Role::weight);
  Range& target = written_by(copy);
  target.offset = std::exchange(schedule.buffers[target.buffer].bytes,
                                schedule.buffers[target.buffer].bytes + target.bytes);
  EXPECT_THAT(flaw(), HasSubstr("does not hold the latest blk.0.attn_norm.weight"));
}

TEST_F(Verify, ACacheThatIsNotWrittenHomeIsStale) {
  Range& target = written_by(first(StreamKind::store, Role::kv));
  target.offset = std::exchange(schedule.buffers[target.buffer].bytes,
                                schedule.buffers[target.buffer].bytes + target.bytes);
  EXPECT_THAT(flaw(), HasSubstr("does not hold the latest"));
}

TEST_F(Verify, RangesStayInTheirBuffersAndBuffersInTheirMemories) {
  schedule.memories[0].capacity = mib;
  EXPECT_THAT(flaw(), HasSubstr("capacity of gpu"));
  written_by(first(StreamKind::load, Role::weight)).offset += 64 * gib;
  EXPECT_THAT(flaw(), HasSubstr("outside its buffer"));
}

TEST_F(Verify, NoOperationMayBeLeftOutOrGivenTooLittleRoom) {
  written_by(first(StreamKind::gpu, Role::activation)).bytes /= 2;
  EXPECT_THAT(flaw(), HasSubstr("not the tensors that its operation uses"));
  schedule.phases.front().steps.pop_back();
  EXPECT_THAT(flaw(), HasSubstr("prefill leaves out argmax"));
}

std::vector<Bytes> offsets_in(std::vector<Lease> leases, Bytes ring) {
  allocate(leases, ring);
  std::vector<Bytes> offsets;
  std::ranges::transform(leases, std::back_inserter(offsets), &Lease::offset);
  return offsets;
}

TEST(Allocate, ARingReusesRoomLateAndARingOfNothingReusesItAtOnce) {
  const std::vector<Lease> leases{{10, 0, 1}, {10, 2, 3}, {10, 4, 5}, {10, 6, 7}};
  EXPECT_EQ(offsets_in(leases, 0), (std::vector<Bytes>{0, 0, 0, 0}));
  EXPECT_EQ(offsets_in(leases, 40), (std::vector<Bytes>{0, 10, 20, 30}));
  // Two laps of two, not one of three and one of one.
  EXPECT_EQ(offsets_in(leases, 30), (std::vector<Bytes>{0, 10, 0, 10}));
}

TEST(Allocate, LeasesThatAreAliveTogetherNeverOverlap) {
  EXPECT_EQ(offsets_in({{10, 0, 9}, {10, 1, 2}, {10, 2, 3}, {10, 3, 4}}, 15),
            (std::vector<Bytes>{0, 10, 20, 10}));
}

}  // namespace
}  // namespace spillcast
