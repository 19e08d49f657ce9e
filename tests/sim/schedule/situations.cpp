#include "tests/sim/schedule/situations.hpp"

#include <random>

namespace spillcast {

Situation situation_from(std::string_view settings) {
  std::vector<KeyValue> keys;
  for (const std::string_view setting : split(settings, ' ')) {
    const std::size_t equals = setting.find('=');
    if (!setting.empty())
      keys.push_back({std::string(setting.substr(0, equals)), std::string(setting.substr(equals + 1))});
  }
  return situation_of(read_scenario("", keys));
}

std::string random_settings(std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string settings;
  // An empty choice leaves the key out.
  const auto pick = [&](const std::string& key, std::initializer_list<const char*> choices) {
    std::string value = choices.begin()[random() % choices.size()];
    if (!value.empty()) settings += key + "=" + value + " ";
    return value;
  };
  pick("model.name", {"gpt2", "opt-6.7b", "llama-3-8b", "gemma-2-9b", "qwen3-30b-a3b", "deepseek-v2-lite",
                      "gpt-oss-20b", "falcon-40b", "mixtral-8x7b", "qwen2.5-0.5b"});
  pick("model.layers", {"2", "3", "5"});
  pick("model.weights", {"", "", "q4_k_m", "int8"});
  const std::string gpu =
      pick("machine.gpu", {"rtx-4090", "t4", "gtx-1650", "gh200", "jetson-agx-orin-32gb", "none"});
  pick("machine.ram", {"", "6GiB"});
  pick("job.batch", {"1", "3", "16"});
  if (pick("job.kind", {"generate", "generate", "generate", "forward"}) == "generate") {
    pick("job.prompt", {"0", "7", "100", "300"});
    pick("job.output", {"1", "2", "40", "90"});
    pick("job.depth", {"", "", "50"});
  }
  pick("job.attention", {"", "", "", "plain"});
  for (const char* role : {"plan.weights", "plan.experts", "plan.kv", "plan.activations"}) {
    if (gpu == "none") {
      pick(role, {"", "ram", "disk", "{ram=0.5,disk=0.5}"});
    } else {
      pick(role, {"", "", "gpu", "ram", "disk", "{gpu=0.3,ram=0.7}", "{gpu=0.3,ram=0.3,disk=0.4}"});
    }
  }
  pick("plan.spilled_compute", {"", "", "cpu", "auto"});
  pick("plan.attention_compute", {"", "", "cpu"});
  pick("plan.host_memory", {"", "", "", "pageable", "mmap", "registered", "managed", "zero-copy", "swap"});
  pick("plan.prefetch", {"", "", "0", "1", "2", "9"});
  pick("plan.slice", {"", "", "2", "7"});
  return settings;
}

std::string random_split(std::uint32_t seed, bool one_gpu) {
  std::mt19937 random(~seed);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]) + " ";
  };
  std::string settings = one_gpu ? "machine.nodes=3 "
                                 : pick({"machine.gpu_count=2", "machine.gpu_count=3 machine.gpus_per_root=2",
                                         "machine.gpu_count=2 machine.nodes=2", "machine.nodes=2"});
  settings += pick({"", "machine.peer_link=pcie-p2p"});
  settings += pick({"", "plan.split=layers", "plan.split=layers", "plan.split=tensor", "plan.split=data"});
  return settings + pick({"", "", "plan.node_split=layers", "plan.node_split=tensor"});
}

}  // namespace spillcast
