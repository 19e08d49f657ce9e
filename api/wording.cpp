#include "api/wording.hpp"

#include <array>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {

std::span<const FigureWording> figure_wordings() {
  static constexpr std::array<FigureWording, 11> figures{
      {{"tokens_per_s", "Overall", "tokens/s"},
       {"decode_tokens_per_s", "Decode", "tokens/s"},
       {"prefill_tokens_per_s", "Prefill", "tokens/s"},
       {"samples_per_s", "Samples", "samples/s"},
       {"total_s", "Whole job", "s"},
       {"first_token_s", "First token", "s"},
       {"load_s", "Loading", "s"},
       {"peak_gpu_bytes", "Peak GPU memory", "GiB", 0x1p30},
       {"peak_ram_bytes", "Peak RAM", "GiB", 0x1p30},
       {"activation_bytes", "Saved activations", "GiB", 0x1p30},
       {"max_context", "Longest context", "tokens"}}};
  return figures;
}

const FigureWording& figure_wording(std::string_view key, const std::string& where) {
  for (const FigureWording& figure : figure_wordings()) {
    if (figure.key == key) return figure;
  }
  std::vector<std::string> keys;
  for (const FigureWording& figure : figure_wordings()) keys.emplace_back(figure.key);
  throw bad_input(where, "unknown figure " + in_quotes(key), "Use one of: " + join(keys, ", ") + ".");
}

std::span<const BottleneckWording> bottleneck_wordings() {
  static constexpr std::array<BottleneckWording, 8> names{{{"link", "Link"},
                                                           {"disk", "Disk"},
                                                           {"gpu_compute", "GPU compute"},
                                                           {"gpu_memory", "GPU memory"},
                                                           {"ram", "RAM speed"},
                                                           {"cpu_compute", "CPU compute"},
                                                           {"launch", "Kernel launches"},
                                                           {"network", "Network"}}};
  return names;
}

std::string bottleneck_name(std::string_view key) {
  for (const BottleneckWording& name : bottleneck_wordings()) {
    if (name.key == key) return std::string(name.label);
  }
  return std::string(key);
}

}  // namespace spillcast
