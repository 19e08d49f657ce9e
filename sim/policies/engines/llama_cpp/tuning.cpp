#include "sim/policies/engines/llama_cpp/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/llama_cpp/flag_table.hpp"

namespace spillcast::llama_cpp {
namespace {

class Tuner {
 public:
  Tuner(Command& command, const EngineRequest& request)
      : command_(command), build_(command.build()), request_(request), graph_(request.model->graph) {}

  void micro_batch(std::int64_t tokens) {
    constexpr std::int64_t default_batch = 2048;
    constexpr std::int64_t usual = 512;
    constexpr std::int64_t largest = 16384;
    Tuning sizes;
    for (std::int64_t size = 128; size <= usual || (size <= largest && size / 2 < tokens); size *= 2) {
      if (size == usual) sizes.start = std::ssize(sizes.spellings);
      sizes.spellings.push_back(size == usual                         ? ""
                                : !build_.has(feature::micro_batches) ? fmt::format("-b {}", size)
                                : size <= default_batch               ? fmt::format("-ub {}", size)
                                                                      : fmt::format("-b {0} -ub {0}", size));
    }
    offer("-b -ub", std::move(sizes));
  }

  void attention() {
    if (build_.has(feature::flash_attention))
      offer("-fa -no-fa", {{command_.flash_attention(true), command_.flash_attention(false)}});
    const bool latent = std::ranges::any_of(graph_.operations, [](const Operation& operation) {
      return operation.attributes.latent_columns > 0;
    });
    if (!latent || !build_.has(feature::latent_modes)) return;
    offer("-mla", {{"-mla 3", "-mla 1"}});
    offer("-amb", {{"-amb 512", "-amb 128"}});
  }

  void experts() {
    if (!planner::has_experts(graph_) || !build_.has(feature::fused_experts_flag)) return;
    const bool by_default = build_.has(feature::fused_experts_by_default);
    offer("-fmoe -no-fmoe", {{by_default ? "" : command_.on("-fmoe")}});
  }

  /// What bears on weights in RAM, beside a GPU.
  void streaming() {
    offer("-mmp --no-mmap -lm", {{"", command_.no_mmap()}});
    if (build_.has(feature::cache_follows_layers)) offer("-kvo -nkvo", {{"", command_.on("-nkvo")}});
    if (exists("-nopo")) offer("-nopo --op-offload", {{"", command_.on("--no-op-offload")}});
    if (build_.has(feature::offload_policy) && !command_.is_bench())
      offer("-op", {{"", "-op 26,0,27,0,29,0"}});
    if (build_.has(feature::no_host_flag)) offer("--no-host", {{"", command_.on("--no-host")}});
    if (planner::has_experts(graph_) && exists("-ooae") && !build_.has(feature::copies_used_experts))
      offer("-ooae -no-ooae", {{"", command_.on("-ooae")}});
  }

  void cpu() {
    // Repacking turns fp16 into bf16, which would change the model's numbers.
    const bool lossless = std::ranges::none_of(graph_.tensors, [](const Tensor& tensor) {
      return tensor.is_weight() && tensor.rows > 1 && tensor.type == types::fp16;
    });
    if (build_.has(feature::run_time_repack) && lossless) offer("-rtr", {{"", command_.on("-rtr")}});
    const Cpu& host_cpu = request_.machine.cpu;
    if (host_cpu.sockets > 1 && !command_.flags().one_node && build_.has(feature::numa_modes))
      offer("--numa", {{"--numa distribute"}});
    // A count of threads for a CPU that is only assumed would mislead.
    const MachineSpec& spec = request_.scenario.machine;
    if (spec.cpu || spec.cpu_cores) threads(host_cpu.cores, host_cpu.cores - host_cpu.small_cores);
  }

  std::vector<Tuning> take() { return std::move(tunings_); }

 private:
  bool exists(std::string_view flag) const { return build_.has(find_flag(flag)->since); }

  void offer(std::string_view replaced, Tuning tuning) {
    command_.drop(replaced);
    tunings_.push_back(std::move(tuning));
  }

  /// Decoding can fill the RAM's channels with few threads, which then meet sooner. A prompt wants them all.
  void threads(int cores, int large_cores) {
    std::vector<int> counts{cores, large_cores, cores * 3 / 4, cores / 2, cores / 4};
    std::ranges::sort(counts);
    counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
    std::erase(counts, 0);
    const bool apart = !command_.is_bench() && build_.has(feature::batch_threads);
    Tuning tuning{.start = std::ranges::find(counts, large_cores) - counts.begin()};
    tuning.spellings.reserve(counts.size());
    for (const int count : counts) {
      tuning.spellings.push_back(apart && count < large_cores
                                     ? fmt::format("-t {} -tb {}", count, large_cores)
                                     : fmt::format("-t {}", count));
    }
    offer("-t -tb", std::move(tuning));
  }

  Command& command_;
  const Build& build_;
  const EngineRequest& request_;
  const Graph& graph_;
  std::vector<Tuning> tunings_;
};

}  // namespace

std::vector<Tuning> tunings_of(Command& command, const EngineRequest& request, std::int64_t largest_batch,
                               bool weights_in_ram) {
  const Job& job = request.scenario.job;
  Tuner tuner(command, request);
  tuner.micro_batch(checked_product(largest_batch, job.prompt + job.sequence));
  tuner.attention();
  tuner.experts();
  if (weights_in_ram && !request.machine.gpus.empty()) tuner.streaming();
  if (weights_in_ram) tuner.cpu();
  return tuner.take();
}

}  // namespace spillcast::llama_cpp
