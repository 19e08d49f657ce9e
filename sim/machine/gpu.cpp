#include "sim/machine/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/csv.hpp"
#include "base/digits.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "sim/catalogue/catalogue.hpp"
#include "sim/catalogue/catalogue_table.hpp"
#include "sim/machine/gpu_name.hpp"

namespace spillcast {
namespace {

constexpr std::size_t longest_name = 200;

/// The bounds are far outside any GPU's figures, and catch a figure in the wrong unit.
double figure(const CsvRow& row, std::string_view column, double lowest, double highest) {
  return row.number_within(column, lowest, highest, "Use base units (bytes, hertz, watts), from");
}

double optional_rate(const CsvRow& row, std::string_view column) {
  return row.find(column).empty() || row.number(column) == 0 ? 0 : figure(row, column, 1e9, 1e19);
}

std::string read_link(const CsvRow& row) {
  std::string link = lower_case(row.text("pcie"));
  const std::vector<std::string> widths = {".0 x1", ".0 x2", ".0 x4", ".0 x8", ".0 x16"};
  const bool is_pcie = link[0] >= '3' && link[0] <= '5' && std::ranges::count(widths, link.substr(1)) > 0;
  if (is_pcie || link == "nvlink-c2c" || link == "unified") return link;
  throw bad_input(
      row.where("pcie"), "unknown link " + in_quotes(link),
      "Use a generation from 3.0 to 5.0 and a width, such as '4.0 x16', or nvlink-c2c or unified.");
}

Gpu read_gpu(const CsvRow& row) {
  Gpu gpu;
  gpu.name = lower_case(row.text("name"));
  gpu.architecture = lower_case(row.find("architecture"));
  gpu.compute_capability = static_cast<int>(std::lround(10 * figure(row, "compute_capability", 3, 30)));
  gpu.sms = static_cast<int>(row.integer("sms", 1, 10'000));
  gpu.boost_clock_hz = figure(row, "boost_clock_hz", 1e8, 2e10);
  gpu.memory_bytes = std::llround(figure(row, "memory_bytes", 1e8, 1e14));
  gpu.memory_bytes_per_s = figure(row, "memory_bytes_per_s", 1e9, 1e15);
  gpu.l2_bytes = std::llround(figure(row, "l2_bytes", 1e5, 1e11));
  gpu.fp32_flops = figure(row, "fp32_flops", 1e10, 1e18);
  gpu.fp16_flops = std::max(gpu.fp32_flops, optional_rate(row, "fp16_flops"));
  gpu.fp16_acc16_flops = optional_rate(row, "fp16_acc16_flops");
  gpu.tf32_flops = optional_rate(row, "tf32_flops");
  gpu.int8_ops = optional_rate(row, "int8_ops");
  gpu.pcie = read_link(row);
  gpu.nvlink_bytes_per_s = optional_rate(row, "nvlink_bytes_per_s");
  gpu.tdp_watts = figure(row, "tdp_watts", 1, 1e5);
  gpu.inline_ecc = !row.find("inline_ecc").empty() && row.integer("inline_ecc", 0, 1) == 1;
  gpu.source = row.find("source");
  return gpu;
}

CatalogueTable gpu_table() {
  return {"gpus.csv",
          {"name", "compute_capability", "sms", "boost_clock_hz", "memory_bytes", "memory_bytes_per_s",
           "l2_bytes", "fp32_flops", "fp16_flops", "pcie", "tdp_watts"}};
}

/// Where a name is silent about the form, only a module has more NVLink than a bridge between two cards.
std::string form_of(const Gpu& gpu, const GpuName& listed) {
  constexpr double fastest_bridge = 3e11;
  if (!listed.form.empty()) return listed.form;
  return gpu.nvlink_bytes_per_s > fastest_bridge ? "sxm" : "pcie";
}

bool could_mean(const GpuName& typed, const GpuName& listed, const Gpu& gpu) {
  return (typed.form.empty() || typed.form == form_of(gpu, listed)) &&
         (typed.architecture.empty() || typed.architecture == gpu.architecture) &&
         (typed.memory_gib == 0 || typed.memory_gib == (gpu.memory_bytes + gib / 2) / gib);
}

/// The driver's names that say something other than the card's own memory and architecture.
std::string_view resolve_driver_name(std::string_view name) {
  const std::string text = lower_case(name);
  if (text.ends_with("gtx titan x")) return "titan-x-maxwell";
  if (text.ends_with("gh200 480gb") || text.ends_with("gh200 120gb")) return "gh200";  // the CPU's memory
  return name;
}

/// For a name that no near spelling would mend.
std::string_view fix_for_kind(std::string_view model) {
  if (model.size() > 2 && is_digit(model[0]) && model[1] == 'x')
    return "Name one card, and say how many with machine.gpu_count.";
  const auto starts = [&](std::string_view start) { return model.starts_with(start); };
  if (std::ranges::any_of(name_list("amd", "radeon", "rx", "mi", "intel", "arc", "apple"), starts) ||
      model.ends_with("xt") || model.ends_with("xtx"))
    return "Only NVIDIA's GPUs are modelled.";
  return {};
}

Error unknown_gpu(std::string_view name, const CatalogueTable& catalogue, const std::string& where) {
  const std::string model = parse_gpu_name(name).model;
  const std::string cause = "unknown GPU " + in_quotes(name);
  if (const std::string_view fix = fix_for_kind(model); !fix.empty())
    return bad_input(where, cause, std::string(fix));
  std::vector<std::string> all;
  std::vector<std::string> related;
  for (const CsvRow* row : catalogue.rows()) {
    const std::string other = parse_gpu_name(row->text("name")).model;
    // The desktop card of the same number is a larger chip with more memory.
    if (model.ends_with("laptop") && !other.ends_with("laptop")) continue;
    all.emplace_back(row->text("name"));
    const bool longer_name = other.size() >= 4 && model.starts_with(other);
    if (other == model || longer_name) related.push_back(all.back());
  }
  std::string typed = lower_case(name);
  for (const std::string_view maker : {"nvidia ", "geforce ", "tesla "}) {
    if (typed.starts_with(maker)) typed.erase(0, maker.size());
  }
  std::ranges::replace(typed, ' ', '-');
  return bad_input(where, cause,
                   printable(suggest_names(typed, related.empty() ? all : related)) +
                       " `spillcast list gpus` shows them all; add your own to " +
                       printable(user_catalogue_folder()) + "/gpus.csv.");
}

}  // namespace

std::vector<Gpu> gpu_catalogue() {
  const CatalogueTable catalogue = gpu_table();
  std::vector<Gpu> gpus;
  gpus.reserve(catalogue.rows().size());
  for (const CsvRow* row : catalogue.rows()) gpus.push_back(read_gpu(*row));
  return gpus;
}

Gpu find_gpu(std::string_view name, const std::string& where) {
  const CatalogueTable catalogue = gpu_table();
  name = resolve_driver_name(trim(name).substr(0, longest_name));
  const std::string spelled = lower_case(name);
  for (const CsvRow* row : catalogue.rows()) {
    if (lower_case(row->text("name")) == spelled) return read_gpu(*row);
  }

  const GpuName typed = parse_gpu_name(name);
  const bool says_quadro = spelled.find("quadro") != std::string::npos;
  std::vector<Gpu> variants;
  bool needs_architecture = false;
  for (const CsvRow* row : catalogue.rows()) {
    const GpuName listed = parse_gpu_name(row->text("name"));
    if (listed.model != typed.model) continue;
    Gpu gpu = read_gpu(*row);
    if (!could_mean(typed, listed, gpu)) continue;
    if (says_quadro && gpu.name.starts_with("quadro")) return gpu;
    // A name states its architecture only because an older card had the same number.
    needs_architecture |= !listed.architecture.empty() && typed.architecture.empty();
    variants.push_back(std::move(gpu));
  }
  if (variants.size() == 1 && !needs_architecture) return variants[0];
  if (variants.size() <= 1) throw unknown_gpu(name, catalogue, where);
  std::vector<std::string> names;
  for (const Gpu& gpu : variants) {
    if (!needs_architecture && parse_gpu_name(gpu.name) == typed) return gpu;
    names.push_back(printable(gpu.name));
  }
  throw bad_input(where, "more than one GPU is called " + in_quotes(name),
                  "Use one of: " + join(names, ", ") + ".");
}

}  // namespace spillcast
