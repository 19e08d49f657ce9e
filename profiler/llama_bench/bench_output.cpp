#include "profiler/llama_bench/bench_output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <utility>

#include "base/files.hpp"
#include "base/names.hpp"
#include "profiler/llama_bench/bench_records.hpp"

namespace spillcast {
namespace {

constexpr Bytes largest_file = 4 * mib;

struct Column {
  /// In JSON and CSV, then in the table.
  std::string_view names;
  std::string_view flag;
  bool only_ik = false;
};

constexpr std::array<Column, 19> setting_columns{{
    {"n_batch", "-b"},
    {"n_ubatch", "-ub"},
    {"n_threads threads", "-t"},
    {"type_k", "-ctk"},
    {"type_v", "-ctv"},
    {"n_gpu_layers ngl", "-ngl"},
    {"n_cpu_moe", "-ncmoe"},
    {"split_mode sm", "-sm"},
    {"main_gpu", "-mg"},
    {"no_kv_offload nkvo", "-nkvo"},
    {"flash_attn fa", "-fa"},
    {"tensor_split ts", "-ts"},
    {"tensor_buft_overrides ot", "-ot"},
    {"use_mmap mmap", "-mmp"},
    {"no_op_offload nopo", "-nopo"},
    {"mla_attn mla", "-mla", true},
    {"attn_max_batch amb", "-amb", true},
    {"fused_moe fmoe", "-fmoe", true},
    {"repack rtr", "-rtr", true},
}};

/// What follows the number is left: "76.68 ± 0.31", "7.24 B".
double number_in(std::string_view text, const BenchRecord& record, std::string_view column) {
  double number = 0;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  if (text.empty() || (read && number >= 0 && number < 1e15)) return number;
  throw bad_input(fmt::format("{}, {}", record.where, column),
                  in_quotes(text) + " is not a number of 0 or more",
                  "Use llama-bench's output as it was printed.");
}

double number_of(const BenchRecord& record, std::string_view columns) {
  return number_in(record.find(columns), record, columns.substr(0, columns.find(' ')));
}

void read_flags(const BenchRecord& record, BenchTest& test) {
  std::vector<std::string> words{"llama-bench"};
  for (const auto& [names, flag, only_ik] : setting_columns) {
    const std::string value = record.find(names);
    test.from_ik |= only_ik && !value.empty();
    // What the program prints for a setting that is left to it.
    const bool unset = value.empty() || value == "-1" || value == "auto" || value == "0.00" ||
                       (flag == "-ot" && value == "none") || (flag == "-ncmoe" && value == "0");
    if (unset) continue;
    words.emplace_back(flag);
    words.push_back(value == "true" ? "1" : value == "false" ? "0" : shell_quoted(value));
  }
  test.flags = join(words, " ");
}

/// The table says "pp512", "tg 128", "pp512+tg128 @ d4096", or in ik_llama.cpp "tg32@pp1024".
void read_counts(const BenchRecord& record, BenchTest& test) {
  const std::string name = record.find("test");
  const auto after = [&](std::string_view mark, std::string_view column) {
    const std::size_t at = name.find(mark);
    if (at == std::string::npos) return std::llround(number_of(record, column));
    return std::llround(number_in(trim(std::string_view(name).substr(at + mark.size())), record, "test"));
  };
  test.prompt = after("pp", "n_prompt");
  test.output = after("tg", "n_gen");
  test.depth = after("d", "n_depth");
  if (name.find("@pp") != std::string::npos) test.depth = std::exchange(test.prompt, 0);
  if (test.prompt + test.output == 0 || test.tokens_per_s == 0) {
    throw bad_input(record.where, "the test has no tokens, or no speed", "Delete that row.");
  }
}

/// "ggml_cuda_init" lists "  Device 0: NVIDIA GeForce RTX 4090, compute capability 8.9", once for each run.
std::vector<std::string> logged_gpus(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view line : split(text, '\n')) {
    const std::string lead = fmt::format("Device {}: ", names.size());
    const std::size_t end = trim(line).find(", compute capability");
    if (trim(line).starts_with(lead) && end != std::string_view::npos && end > lead.size()) {
      names.emplace_back(trim(line).substr(lead.size(), end - lead.size()));
    }
  }
  return names;
}

void read_machine(const BenchRecord& record, BenchTest& test) {
  // A BLAS library is listed before the processor.
  const std::string processors = record.find("cpu_info");
  test.cpu = trim(split(processors, ',').back());
  const std::string gpus = record.find("gpu_info");
  if (!gpus.empty()) {
    test.gpus.clear();
    for (const std::string_view name : split(gpus, gpus.find('/') == std::string::npos ? ',' : '/')) {
      test.gpus.emplace_back(trim(name));
    }
  }
  const std::string backend = record.find("backend");
  test.cpu_only = test.gpus.empty() &&
                  (record.cells.contains("gpu_info") || backend == "CPU" || backend.ends_with("BLAS"));
}

BenchTest test_of(const BenchRecord& record, const std::vector<std::string>& gpus) {
  BenchTest test{.where = record.where,
                 .model_file = record.find("model_filename"),
                 .model_type = record.find("model_type model"),
                 .threads = static_cast<int>(std::min(number_of(record, "n_threads threads"), 65536.0)),
                 .tokens_per_s = number_of(record, "avg_ts t/s"),
                 .month = record.find("test_time").substr(0, std::string_view("YYYY-MM").size()),
                 .gpus = gpus};
  const std::string size = record.find("size");
  test.model_bytes =
      size.empty() ? std::llround(number_of(record, "model_size")) : parse_size(size, record.where);
  const std::string parameters = record.find("params");
  test.parameters = number_of(record, "model_n_params params") * (parameters.ends_with('B')   ? 1e9
                                                                  : parameters.ends_with('M') ? 1e6
                                                                                              : 1);
  read_counts(record, test);
  read_flags(record, test);
  read_machine(record, test);
  return test;
}

}  // namespace

std::string BenchTest::name() const {
  std::vector<std::string> parts;
  if (prompt > 0) parts.push_back(fmt::format("pp{}", prompt));
  if (output > 0) parts.push_back(fmt::format("tg{}", output));
  return join(parts, "+") + (depth > 0 ? fmt::format(" @ d{}", depth) : "");
}

bool is_bench_output(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return false;
  std::string start(64 * kib, '\0');
  if (::pread(open_for_reading(path).get(), start.data(), start.size(), 0) <= 0) return false;
  // PowerShell saves UTF-16.
  std::erase(start, '\0');
  return std::ranges::any_of(name_list("avg_ts", "t/s |", "t/s|"),
                             [&](std::string_view mark) { return start.find(mark) != std::string::npos; });
}

std::vector<BenchTest> read_bench_output(const std::string& path) {
  const std::string text = read_text_file(path, largest_file);
  const std::vector<std::string> gpus = logged_gpus(text);
  std::vector<BenchTest> tests;
  for (const BenchRecord& record : bench_records(text, path)) tests.push_back(test_of(record, gpus));
  if (tests.empty())
    throw bad_input(path, "it holds no finished test", "Save all that `llama-bench -o json` prints.");
  return tests;
}

}  // namespace spillcast
