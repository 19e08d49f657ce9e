#include "profiler/kernel_score/kernel_timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "sim/machine/gpu_time_gemm.hpp"

namespace spillcast {
namespace {

constexpr Bytes size_limit = 32 * mib;
constexpr std::int64_t largest_dimension = std::int64_t{1} << 40;

struct NumberFormat {
  std::string_view name;
  Encoding weights;
  double weight_bits;
  double activation_bits;
};

constexpr std::array<NumberFormat, 10> number_formats = {{
    {"fp32", Encoding::fp32, 32, 32},
    {"tf32", Encoding::fp32, 32, 32},
    {"fp16", Encoding::fp16, 16, 16},
    {"bf16", Encoding::bf16, 16, 16},
    {"fp8", Encoding::fp8, 8, 16},
    {"w8a16", Encoding::scaled, 8, 16},
    {"w4a16", Encoding::scaled, 4, 16},
    {"float32", Encoding::fp32, 32, 32},
    {"float16", Encoding::fp16, 16, 16},
    {"bfloat16", Encoding::bf16, 16, 16},
}};

struct ElementwiseOperation {
  std::string_view name;
  /// Tensors read and written.
  int passes;
  bool reduces;
};

constexpr std::array<ElementwiseOperation, 10> elementwise_operations = {{
    {"add", 3, false},
    {"mul", 3, false},
    {"silu_mul", 3, false},
    {"relu", 2, false},
    {"gelu", 2, false},
    {"silu", 2, false},
    {"softmax", 2, true},
    {"layernorm", 2, true},
    {"rmsnorm", 2, true},
    {"add_rmsnorm", 4, true},
}};

template <class Entry, std::size_t count>
const Entry& look_up(const CsvRow& row, std::string_view column, const std::array<Entry, count>& entries) {
  const auto found = std::ranges::find(entries, lower_case(row.text(column)), &Entry::name);
  if (found != entries.end()) return *found;
  std::vector<std::string> names;
  names.reserve(count);
  for (const Entry& entry : entries) names.emplace_back(entry.name);
  throw bad_input(row.where(column), "unknown value " + in_quotes(row.text(column)),
                  "Use one of: " + join(names, ", ") + ".");
}

std::int64_t dimension(const CsvRow& row, std::string_view column) {
  return row.integer(column, 1, largest_dimension);
}

std::int64_t batch_of(const CsvRow& row) {
  return row.has("batch") ? dimension(row, "batch") : 1;
}

double seconds_of(const CsvRow& row) {
  const double seconds = row.number("seconds");
  if (seconds >= 1e-9) return seconds;
  throw bad_input(row.where("seconds"), in_quotes(row.text("seconds")) + " is under a nanosecond",
                  "Give the measured time in seconds.");
}

void read_gemm(const CsvRow& row, const NumberFormat& format, KernelTiming& timing) {
  const GemmShape shape{.batch = static_cast<double>(batch_of(row)),
                        .m = static_cast<double>(dimension(row, "m")),
                        .n = dimension(row, "n"),
                        .k = dimension(row, "k"),
                        .weights = format.weights,
                        .weight_bits = format.weight_bits,
                        .activation_bits = format.activation_bits};
  timing.shape = shape;
  timing.type = fmt::format("gemm {}", format.name);
  timing.sizes = fmt::format("batch {}, m {}, n {}, k {}", shape.batch, shape.m, shape.n, shape.k);
}

void read_attention(const CsvRow& row, const NumberFormat& format, KernelTiming& timing) {
  const std::int64_t columns = dimension(row, "head_dim");
  const std::int64_t heads = dimension(row, "heads");
  const std::int64_t q_len = dimension(row, "q_len");
  const AttentionShape shape{.batch = batch_of(row),
                             .heads = heads,
                             .kv_heads = row.integer("kv_heads", 1, heads),
                             .head_columns = columns,
                             .cached_value_columns = columns,
                             .value_columns = columns,
                             .q_len = q_len,
                             .kv_len = row.integer("kv_len", q_len, largest_dimension),
                             .kv_bits = format.weight_bits,
                             .activation_bits = format.activation_bits};
  timing.shape = shape;
  timing.type = q_len == 1 ? "attention decode" : "attention prefill";
  timing.sizes = fmt::format("batch {}, heads {}/{} x {}, q {}, kv {}", shape.batch, heads, shape.kv_heads,
                             columns, q_len, shape.kv_len);
}

void read_elementwise(const CsvRow& row, const NumberFormat& format, KernelTiming& timing) {
  const ElementwiseOperation& operation = look_up(row, "op", elementwise_operations);
  ElementwiseShape shape{
      .rows = dimension(row, "rows"), .columns = dimension(row, "cols"), .reduces = operation.reduces};
  shape.bytes = format.activation_bits / 8 * operation.passes * shape.rows * shape.columns;
  timing.shape = shape;
  timing.type = fmt::format("elementwise {}", format.name);
  timing.sizes = fmt::format("{}, {} x {}", operation.name, shape.rows, shape.columns);
}

struct NamedPass {
  std::string_view name;
  ConvolutionPass pass;
};

constexpr std::array<NamedPass, 3> convolution_passes = {
    {{"forward", ConvolutionPass::forward},
     {"backward_data", ConvolutionPass::input_gradient},
     {"backward_filter", ConvolutionPass::weight_gradient}}};

void read_convolution(const CsvRow& row, const NumberFormat& format, KernelTiming& timing) {
  constexpr std::int64_t most = 100'000;
  const auto size = [&](std::string_view column, std::int64_t least = 1) {
    return row.has(column) ? row.integer(column, least, most) : least;
  };
  const std::int64_t padding = 2 * size("pad", 0);
  const NamedPass& pass = row.has("pass") ? look_up(row, "pass", convolution_passes) : convolution_passes[0];
  ConvolutionShape shape{.pass = pass.pass,
                         .batch = row.integer("n", 1, most),
                         .channels = row.integer("c", 1, most),
                         .height = row.integer("h", 1, most),
                         .width = row.integer("w", 1, most),
                         .filters = row.integer("k", 1, most),
                         .stride = size("stride"),
                         .groups = size("groups"),
                         .bits = format.activation_bits,
                         .tf32 = format.name == "tf32"};
  shape.filter_height = row.integer("r", 1, shape.height + padding);
  shape.filter_width = row.integer("s", 1, shape.width + padding);
  shape.output_height = (shape.height + padding - shape.filter_height) / shape.stride + 1;
  shape.output_width = (shape.width + padding - shape.filter_width) / shape.stride + 1;
  if (shape.channels % shape.groups != 0 || shape.filters % shape.groups != 0)
    throw bad_input(row.where("groups"), "it does not divide c and k", "Give a number that divides both.");
  timing.shape = shape;
  timing.type = fmt::format("conv {} {}", pass.name, format.name);
  timing.sizes = fmt::format("{} x {} x {} x {}, {} filters of {} x {}, stride {}", shape.batch,
                             shape.channels, shape.height, shape.width, shape.filters, shape.filter_height,
                             shape.filter_width, shape.stride);
}

struct Form {
  std::vector<std::string> columns;
  void (*read)(const CsvRow&, const NumberFormat&, KernelTiming&);
};

/// The form of which the table has most columns, so that an error can name the missing ones.
Form form_of(const CsvTable& table) {
  const std::array<Form, 4> forms = {{{{"m", "n", "k"}, read_gemm},
                                      {{"heads", "kv_heads", "head_dim", "q_len", "kv_len"}, read_attention},
                                      {{"op", "rows", "cols"}, read_elementwise},
                                      {{"n", "c", "h", "w", "k", "r", "s"}, read_convolution}}};
  const auto present = [&](const Form& form) {
    return std::ranges::count_if(form.columns, [&](const std::string& column) { return table.has(column); });
  };
  Form form = std::ranges::max(forms, {}, present);
  if (present(form) < 2) {
    throw bad_input(table.source(),
                    "the columns are not those of GEMM, attention, elementwise or convolution timings",
                    "Besides gpu, dtype and seconds, give m, n, k; or heads, kv_heads, head_dim, q_len, "
                    "kv_len; op, rows, cols; or n, c, h, w, k, r, s.");
  }
  form.columns.insert(form.columns.begin(), {"gpu", "dtype", "seconds"});
  table.require(form.columns);
  return form;
}

/// Searches the catalogue once for each spelling, known or not.
class GpuFinder {
 public:
  const Gpu& find(const CsvRow& row) {
    const auto [entry, is_new] = answers_.try_emplace(std::string(row.text("gpu")));
    auto& [gpu, problem] = entry->second;
    try {
      if (is_new) gpu = find_gpu(entry->first, "");
    } catch (const Error& error) {
      problem = error.what();
    }
    if (!problem.empty()) throw bad_input(row.where("gpu"), problem, "");
    return gpu;
  }

 private:
  std::map<std::string, std::pair<Gpu, std::string>> answers_;
};

}  // namespace

std::vector<KernelTiming> read_kernel_timings(const std::string& path) {
  const CsvTable table(read_text_file(path, size_limit), path, "gpu");
  const Form form = form_of(table);
  GpuFinder gpus;
  std::vector<KernelTiming> timings;
  timings.reserve(table.rows().size());
  for (const CsvRow& row : table.rows()) {
    KernelTiming& timing = timings.emplace_back();
    timing.line = row.line();
    try {
      timing.gpu = gpus.find(row);
      form.read(row, look_up(row, "dtype", number_formats), timing);
      timing.seconds = seconds_of(row);
      timing.source = lower_case(row.find("source"));
    } catch (const Error& error) {
      timing.problem = error.what();
    }
  }
  return timings;
}

double modelled_seconds(const KernelTiming& timing, const KernelConstants& constants) {
  if (timing.type == "gemm tf32")
    return kernel_time(timing.gpu, std::get<GemmShape>(timing.shape), {.tf32 = true}, constants).seconds;
  return std::visit([&](const auto& shape) { return kernel_time(timing.gpu, shape, constants).seconds; },
                    timing.shape);
}

}  // namespace spillcast
