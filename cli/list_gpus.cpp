#include "api/list_gpus.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

std::string gpu_table(const std::vector<GpuEntry>& gpus) {
  std::vector<TableRow> rows;
  rows.reserve(gpus.size());
  for (const GpuEntry& gpu : gpus) {
    rows.push_back({printable(gpu.name), printable(gpu.architecture), format_size(gpu.memory_bytes),
                    format_rate(gpu.memory_bytes_per_s), format_number(gpu.fp16_flops / 1e12),
                    format_number(gpu.tdp_watts) + " W", gpu.pcie});
  }
  return table({"GPU", "architecture", "memory", "bandwidth", "16-bit Tflop/s", "power", "host link"},
               std::move(rows), "llrrrr", standard_output());
}

int run_list_gpus(const Arguments& arguments) {
  const std::vector<GpuEntry> gpus = list_gpus();
  print(arguments.json() ? to_json(gpus) + "\n" : gpu_table(gpus));
  return 0;
}

}  // namespace

Command list_gpus_command() {
  return {"list gpus", "Show the GPUs that --gpu knows", "spillcast list gpus", {}, run_list_gpus};
}

}  // namespace spillcast
