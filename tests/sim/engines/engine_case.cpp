#include "tests/sim/engines/engine_case.hpp"

#include <algorithm>

#include "sim/schedule/verify.hpp"

namespace spillcast {

EngineCase::EngineCase(const std::string& engine, const std::string& model, const std::string& args,
                       std::vector<KeyValue> settings) {
  settings.insert(settings.begin(),
                  {{"engine.name", engine}, {"engine.args", args}, {"job.prompt", "8"}, {"job.output", "4"}});
  if (!model.empty()) settings.push_back({"model.name", model});
  situation = situation_of(read_scenario("", settings));
  result = forecast(situation);
  if (result.fits) {
    EXPECT_EQ(verify(result.schedule), std::nullopt) << engine << " " << args;
  }
}

const Range& EngineCase::home(std::string_view tensor) const {
  const Schedule& schedule = result.schedule;
  const auto found = std::ranges::find_if(
      schedule.homes, [&](const Range& one) { return schedule.graph->tensors[one.tensor].name == tensor; });
  return schedule.homes.at(found - schedule.homes.begin());
}

Account EngineCase::step() const {
  Account one;
  one.add(result.timings.at(result.schedule.phases.size() - 1).total,
          1.0 / static_cast<double>(result.schedule.phases.back().iterations));
  return one;
}

std::string mistake_in(const std::string& engine, const std::string& model, const std::string& args,
                       std::vector<KeyValue> settings) {
  try {
    EngineCase(engine, model, args, std::move(settings));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bad_input) return error.what();
  }
  return "";
}

}  // namespace spillcast
