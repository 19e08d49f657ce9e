#include "api/list_gpus.hpp"

#include "base/value.hpp"
#include "sim/machine/gpu.hpp"

namespace spillcast {

std::vector<GpuEntry> list_gpus() {
  std::vector<GpuEntry> entries;
  for (const Gpu& gpu : gpu_catalogue()) {
    entries.push_back({gpu.name, gpu.architecture, gpu.memory_bytes, gpu.memory_bytes_per_s, gpu.fp32_flops,
                       gpu.fp16_flops, gpu.pcie, gpu.tdp_watts, gpu.source});
  }
  return entries;
}

std::string to_json(const std::vector<GpuEntry>& gpus) {
  Value list = Value::list();
  for (const GpuEntry& gpu : gpus) {
    Value entry = Value::object();
    entry.set("name", gpu.name).set("architecture", gpu.architecture).set("memory_bytes", gpu.memory_bytes);
    entry.set("memory_bytes_per_s", gpu.memory_bytes_per_s);
    entry.set("fp32_flops", gpu.fp32_flops).set("fp16_flops", gpu.fp16_flops);
    entry.set("pcie", gpu.pcie).set("tdp_watts", gpu.tdp_watts).set("source", gpu.source);
    list.push(std::move(entry));
  }
  return to_json(Value::object().set("version", 1).set("gpus", std::move(list)));
}

}  // namespace spillcast
