#include "sim/model/data_type.hpp"

#include "base/text.hpp"

namespace spillcast {
namespace {

struct TypeEntry {
  DataType type;
  /// In a GGUF file, or -1 if it has no such type.
  std::int64_t ggml_number = -1;
};

constexpr Encoding scaled = Encoding::scaled;
constexpr Encoding codebook = Encoding::codebook;

constexpr TypeEntry table[] = {
    {types::fp32, 0},
    {types::fp16, 1},
    {types::bf16, 30},
    // The scales of these two, one for a row or for 128 x 128 values, are too few to count.
    {{"fp8", Encoding::fp8, 1, 1}},
    {{"int8", scaled, 1, 1}, 24},
    // Groups of 64 with a 16-bit scale and minimum, as in FlexGen and HQQ.
    {{"int4", scaled, 64, 36}},
    // Groups of 128 with a 16-bit scale and a 4-bit zero, as in GPTQ and AWQ.
    {{"int4_g128", scaled, 256, 133}},
    // Groups of 64 with an 8-bit scale, as in bitsandbytes with double quantisation.
    {{"nf4", scaled, 64, 33}},
    // llama.cpp's, with the block sizes of ggml-common.h.
    {{"q4_0", scaled, 32, 18}, 2},
    {{"q4_1", scaled, 32, 20}, 3},
    {{"q5_0", scaled, 32, 22}, 6},
    {{"q5_1", scaled, 32, 24}, 7},
    {{"q8_0", scaled, 32, 34}, 8},
    {{"q8_1", scaled, 32, 36}, 9},
    {{"q2_k", scaled, 256, 84}, 10},
    {{"q3_k", scaled, 256, 110}, 11},
    {{"q4_k", scaled, 256, 144}, 12},
    {{"q5_k", scaled, 256, 176}, 13},
    {{"q6_k", scaled, 256, 210}, 14},
    {{"q8_k", scaled, 256, 292}, 15},
    {{"iq2_xxs", codebook, 256, 66}, 16},
    {{"iq2_xs", codebook, 256, 74}, 17},
    {{"iq3_xxs", codebook, 256, 98}, 18},
    {{"iq1_s", codebook, 256, 50}, 19},
    {{"iq4_nl", scaled, 32, 18}, 20},
    {{"iq3_s", codebook, 256, 110}, 21},
    {{"iq2_s", codebook, 256, 82}, 22},
    {{"iq4_xs", scaled, 256, 136}, 23},
    {{"iq1_m", codebook, 256, 56}, 29},
    {{"tq1_0", scaled, 256, 54}, 34},
    {{"tq2_0", scaled, 256, 66}, 35},
    {{"mxfp4", scaled, 32, 17}, 39},
    {{"nvfp4", scaled, 64, 36}, 40},
    {{"q1_0", scaled, 128, 18}, 41},
    // ik_llama.cpp's own.
    {{"q6_0", scaled, 32, 26}, 133},
    {{"iq1_bn", scaled, 64, 13, 2}, 134},
    {{"iq2_bn", scaled, 64, 16, 4}, 135},
    {{"iq2_k", scaled, 256, 76}, 137},
    {{"iq3_k", scaled, 256, 110}, 138},
    {{"iq4_k", scaled, 256, 144}, 139},
    {{"iq5_k", scaled, 256, 176}, 140},
    {{"iq6_k", scaled, 256, 212}, 141},
    {{"iq4_ks", scaled, 256, 136, 4}, 144},
    {{"iq2_ks", scaled, 256, 70, 2}, 145},
    {{"iq4_kss", scaled, 256, 128, 4}, 146},
    {{"q8_kv", scaled, 32, 32, 8}, 151},
    {{"iq5_ks", scaled, 256, 168, 4}, 152},
    {{"iq2_kt", codebook, 256, 68, 4}, 153},
    {{"iq3_kt", codebook, 256, 100, 4}, 154},
    {{"iq4_kt", codebook, 256, 128, 4}, 155},
    {{"iq3_ks", scaled, 256, 102, 2}, 156},
    {{"iq2_kl", scaled, 256, 86, 2}, 157},
    {{"iq1_kt", codebook, 256, 56, 4}, 158},
    // Its types with rows interleaved for the CPU.
    {{"q4_0_r8", scaled, 32, 18}, 202},
    {{"q5_0_r4", scaled, 32, 22}, 206},
    {{"q8_0_r8", scaled, 32, 34}, 208},
    {{"q2_k_r4", scaled, 256, 84}, 210},
    {{"q3_k_r4", scaled, 256, 110}, 211},
    {{"q4_k_r4", scaled, 256, 144}, 212},
    {{"q5_k_r4", scaled, 256, 176}, 213},
    {{"q6_k_r4", scaled, 256, 210}, 214},
    {{"iq2_xxs_r4", codebook, 256, 66}, 216},
    {{"iq2_xs_r4", codebook, 256, 74}, 217},
    {{"iq3_xxs_r4", codebook, 256, 98}, 218},
    {{"iq1_s_r4", codebook, 32, 6, 2}, 219},
    {{"iq4_nl_r4", scaled, 32, 18}, 220},
    {{"iq3_s_r4", codebook, 256, 110}, 221},
    {{"iq2_s_r4", codebook, 256, 82}, 222},
    {{"iq4_xs_r8", scaled, 256, 136}, 223},
    {{"iq1_m_r4", codebook, 32, 7, 2}, 229},
    {{"q6_0_r4", scaled, 32, 26}, 233},
    {{"iq2_bn_r4", scaled, 64, 16, 4}, 335},
    {{"iq2_k_r4", scaled, 256, 76}, 337},
    {{"iq3_k_r4", scaled, 256, 110}, 338},
    {{"iq4_k_r4", scaled, 256, 144}, 339},
    {{"iq5_k_r4", scaled, 256, 176}, 340},
    {{"iq4_ks_r4", scaled, 256, 136, 4}, 344},
    {{"iq5_ks_r4", scaled, 256, 168, 4}, 352},
    {{"mxfp4_r8", scaled, 32, 17}, 353},
    {{"q8_kv_r8", scaled, 32, 32, 4}, 398},
    {{"q8_k_r8", scaled, 256, 258}, 399},
    {{"bf16_r16", scaled, 1, 2}, 230},
    // Files hold these beside the weights.
    {types::int32, 26},
    {{"int16", Encoding::index, 1, 2}, 25},
    {{"int64", Encoding::index, 1, 8}, 27},
    {{"fp64", Encoding::index, 1, 8}, 28},
    {{"uint8", Encoding::index, 1, 1}},
};

constexpr std::pair<std::string_view, std::string_view> other_spellings[] = {
    {"f32", "fp32"},     {"float32", "fp32"},   {"float", "fp32"},    {"f16", "fp16"},
    {"float16", "fp16"}, {"half", "fp16"},      {"bfloat16", "bf16"}, {"f8_e4m3", "fp8"},
    {"f8_e5m2", "fp8"},  {"fp8_e4m3", "fp8"},   {"fp8_e5m2", "fp8"},  {"float8_e4m3fn", "fp8"},
    {"i8", "int8"},      {"gptq", "int4_g128"}, {"awq", "int4_g128"}, {"i16", "int16"},
    {"u16", "int16"},    {"i32", "int32"},      {"u32", "int32"},     {"i64", "int64"},
    {"u64", "int64"},    {"f64", "fp64"},       {"u8", "uint8"},      {"bool", "uint8"},
    {"f8_e8m0", "uint8"}};

std::optional<DataType> find_exactly(std::string_view name) {
  for (const TypeEntry& entry : table) {
    if (entry.type.name == name) return entry.type;
  }
  return {};
}

}  // namespace

std::optional<DataType> find_data_type(std::string_view name) {
  const std::string wanted = lower_case(trim(name));
  for (const auto& [spelling, own_name] : other_spellings) {
    if (spelling == wanted) return find_exactly(own_name);
  }
  return find_exactly(wanted);
}

std::optional<DataType> find_ggml_type(std::uint32_t number) {
  for (const TypeEntry& entry : table) {
    if (entry.ggml_number == number) return entry.type;
  }
  return {};
}

DataType data_type(std::string_view name) {
  return find_exactly(name).value();
}

std::vector<std::string> data_type_names() {
  std::vector<std::string> names;
  for (const TypeEntry& entry : table) {
    if (entry.type.encoding != Encoding::index) names.emplace_back(entry.type.name);
  }
  return names;
}

}  // namespace spillcast
