#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "sim/schedule/schedule_file.hpp"
#include "sim/schedule/schedule_trace.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

/// Checks the forecasts of seeded scenarios. Most must fit, or the property would hold of nothing.
template <class Check>
void for_random_forecasts(std::uint32_t count, Check check) {
  std::uint32_t fitting = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    std::string settings = random_settings(seed);
    const auto names = [&](const char* gpu) { return settings.find(gpu) != std::string::npos; };
    if (seed % 3 == 2) settings += random_split(seed, names("=none") || names("=jetson"));
    SCOPED_TRACE(settings);
    const Situation situation = situation_from(settings);
    Forecast result = forecast(situation);
    if (!result.fits) continue;
    ++fitting;
    check(situation, result);
  }
  EXPECT_GT(fitting, count / 2);
}

TEST(Properties, EveryScheduleThatFitsPassesVerify) {
  for_random_forecasts(600, [](const Situation&, const Forecast& result) {
    EXPECT_EQ(verify(result.schedule), std::nullopt);
  });
}

TEST(Properties, EveryWaitIsNeeded) {
  std::mt19937 random(1);
  int removed = 0;
  for_random_forecasts(120, [&](const Situation& situation, Forecast& result) {
    if (situation.scenario.plan.prefetch == 0) return;  // its waits are there to prevent overlap
    for (Phase& phase : result.schedule.phases) {
      for (int attempt = 0; attempt < 8; ++attempt) {
        std::vector<Wait>& waits = phase.steps[random() % phase.steps.size()].waits;
        if (waits.empty() || waits.back().iterations_back > 0) continue;
        const Wait wait = waits.back();
        waits.pop_back();
        EXPECT_NE(verify(result.schedule), std::nullopt);
        waits.push_back(wait);
        ++removed;
      }
    }
  });
  EXPECT_GT(removed, 100);
}

TEST(Properties, NoForecastBeatsItsBusiestResource) {
  for_random_forecasts(400, [](const Situation&, const Forecast& result) {
    const Account total = result.total();
    double critical = 0;
    for (std::size_t resource = 0; resource < resource_count; ++resource) {
      EXPECT_GE(total.seconds * (1 + 1e-9), total.busy.values[resource]) << names_of(Resource{})[resource];
      critical += total.critical.values[resource];
    }
    EXPECT_NEAR(critical, total.seconds, 1e-6 * total.seconds);
  });
}

TEST(Properties, FoldedLoopsAgreeWithUnfoldedOnes) {
  for_random_forecasts(300, [](const Situation& situation, const Forecast& result) {
    const Unrolled unrolled = simulate_unrolled(result.schedule, situation.machine(), max_steps);
    ASSERT_FALSE(unrolled.truncated);
    const double end = std::ranges::max(unrolled.steps, {}, &StepRecord::end).end;
    EXPECT_NEAR(result.total().seconds, end, 0.005 * end);
  });
}

TEST(Properties, ASavedScheduleRunsTheSame) {
  const TemporaryFolder folder;
  for_random_forecasts(16, [&](const Situation& situation, const Forecast& result) {
    write_schedule(result.schedule, folder.path("schedule.json"));
    const Schedule read = read_schedule(folder.path("schedule.json"));
    EXPECT_EQ(verify(read), std::nullopt);
    EXPECT_EQ(forecast(situation, read).total().seconds, result.total().seconds);
  });
}

TEST(Properties, TracesHaveUniqueIdsAndStayWithinMemory) {
  for_random_forecasts(40, [](const Situation& situation, const Forecast& result) {
    const Trace trace = trace_of(result.schedule, situation.machine(),
                                 simulate_unrolled(result.schedule, situation.machine(), 3000).steps);
    std::set<std::string> ids;
    for (SpanId span = 0; span < trace.span_count(); ++span) {
      ASSERT_TRUE(ids.insert(format_step(*trace.step(span))).second) << format_step(*trace.step(span));
    }
    for (const Flow& flow : trace.flows()) ASSERT_LE(trace.end(flow.from), trace.start(flow.to));
    for (const Counter& counter : trace.counters()) {
      EXPECT_LE(std::ranges::max(counter.samples, {}, &CounterSample::value).value, counter.capacity);
    }
  });
}

}  // namespace
}  // namespace spillcast
