#include "tests/sim/engines/llama_cpp/started.hpp"

#include <algorithm>

#include "sim/policies/engines/llama_cpp/fit.hpp"
#include "sim/schedule/verify.hpp"

namespace spillcast::llama_cpp {
namespace {

Situation situation_for(const std::string& args, const std::vector<KeyValue>& more) {
  std::vector<KeyValue> settings{{"engine.name", "llama.cpp"}, {"engine.args", args},
                                 {"machine.gpu", "rtx-3090"},  {"model.name", "llama-3-8b"},
                                 {"model.weights", "q8_0"},    {"job.prompt", "512"},
                                 {"job.output", "2"}};
  settings.insert(settings.end(), more.begin(), more.end());
  Situation situation = situation_of(read_scenario("", settings));
  situation.built.machine.engine = {};
  return situation;
}

}  // namespace

Started::Started(const std::string& args, const std::vector<KeyValue>& more)
    : situation(situation_for(args, more)),
      session(open_session(situation.engine_request(), situation.scenario.engine.name->text == ik.value
                                                           ? ggml::Fork::ik
                                                           : ggml::Fork::mainline)),
      devices(place_model(session)) {}

int Started::device_of(const std::string& tensor) const {
  const std::vector<Tensor>& tensors = session.graph.tensors;
  return devices.tensors.at(std::ranges::find(tensors, tensor, &Tensor::name) - tensors.begin());
}

Forecast Started::verified() const {
  Forecast result = forecast(situation);
  if (!result.fits) throw std::logic_error("it does not fit: " + result.refusal);
  EXPECT_EQ(verify(result.schedule).value_or(""), "");
  return result;
}

std::vector<KeyValue> four_blocks(const std::string& model, std::vector<KeyValue> more) {
  more.insert(more.begin(), {{"model.name", model}, {"model.layers", "4"}});
  return more;
}

}  // namespace spillcast::llama_cpp
