#include "sim/model/weights/ggml_rules.hpp"

// What llama.cpp (src/llama-quant.cpp) and ik_llama.cpp (src/llama-quantize.cpp) do, with an importance
// matrix only where a mix needs one. A name that both know follows llama.cpp.

namespace spillcast {
namespace {

template <int count>
bool first(const MixSite& site) {
  return site.block < count;
}

template <int parts>
bool first_part(const MixSite& site) {
  return site.block < site.blocks / parts;
}

bool middle(const MixSite& site) {
  return !first_part<8>(site) && site.block < 7 * site.blocks / 8;
}

/// The first and last eighth, and every third block between: about half of them.
bool favoured(const MixSite& site) {
  return !middle(site) || (site.block - site.blocks / 8) % 3 == 2;
}

/// At least so many heads share a KV head, which makes its matrices cheap to keep precise.
template <int heads>
bool grouped(const MixSite& site) {
  const AttentionSpec& shape = site.model.attention;
  return shape.heads >= heads * shape.kv_heads;
}

bool routed(const MixSite& site) {
  return site.model.experts.count >= 4;
}

bool eight_experts(const MixSite& site) {
  return site.model.experts.count == 8;
}

bool tied(const MixSite& site) {
  return site.model.tied;
}

bool lean(const MixSite& site) {
  return site.model.mixes.lean;
}

bool seventy_billion(const MixSite& site) {
  return site.blocks == 80 && site.model.mixes.has_70b;
}

using Condition = bool(const MixSite&);

template <Condition a, Condition b>
bool both(const MixSite& site) {
  return a(site) && b(site);
}

template <Condition a, Condition b>
bool either(const MixSite& site) {
  return a(site) || b(site);
}

constexpr std::string_view smallest = "iq1_s iq1_m iq2_xxs iq2_xs";
constexpr std::string_view small = "iq2_s iq2_m";
constexpr std::string_view ik_smallest = "iq1_s_r4 iq1_m_r4";
constexpr std::string_view ik_usual =
    "iq2_k iq2_kl iq3_k iq3_ks iq3_kl iq4_k iq4_ks iq4_kss iq5_k iq5_ks iq6_k iq1_kt iq3_kt iq4_kt q6_0";
constexpr std::string_view ik_small = "iq1_s_r4 iq1_m_r4 iq2_ks iq2_kt";

constexpr MixRule rules[] = {
    {"mxfp4_moe", "exps", "mxfp4"},

    {"q8_0 mxfp4_moe", "output", "q8_0"},
    {"*", "output", "q8_0", lean},
    {"iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq2_m iq3_xxs", "output", "q5_k"},
    {"iq1_s_r4 iq1_m_r4 iq2_k iq2_ks iq2_kl iq3_k iq3_ks iq1_kt iq2_kt iq3_kt", "output", "iq4_k", tied},
    {"iq1_s_r4 iq1_m_r4 iq2_k iq2_ks iq2_kl iq3_k iq3_ks iq1_kt iq2_kt iq3_kt", "output", "q5_k"},
    {"iq3_kl iq4_ks iq4_kss", "output", "iq5_k", tied},
    {"iq6_k", "output", "iq6_k"},
    {"q8_k", "output", "q8_k_r8"},
    {"q8_kv", "output", "q8_kv"},
    {"*", "output", "q6_k"},

    {smallest, "token_embd", "q2_k"},
    {ik_smallest, "token_embd", "q2_k"},
    {"iq2_s iq2_m iq3_xxs iq3_kt", "token_embd", "iq3_s"},
    {"tq1_0 tq2_0", "token_embd", "q4_k"},
    {"iq1_bn iq2_bn", "token_embd", "iq4_nl"},

    {smallest, "attn_v", "q4_k", either<grouped<4>, routed>},
    {smallest, "attn_v", "q2_k"},
    {small, "attn_v", "q4_k", either<grouped<4>, routed>},
    {small, "attn_v", "iq3_s"},
    {ik_small, "attn_v", "iq4_k", either<grouped<4>, routed>},
    {ik_small, "attn_v", "iq3_k", grouped<2>},
    {ik_small, "attn_v", "q2_k"},
    {ik_usual, "attn_v", "q8_0", routed},
    {"*", "attn_v", "q8_0", eight_experts},
    {"q4_k_m q5_k_m", "attn_v", "q6_k", favoured},
    {"q2_k q2_k_s q3_k_s q3_k_m q4_k_s q4_k_m iq3_xxs iq3_xs iq3_s iq3_m", "attn_v", "q5_k", seventy_billion},
    {"q2_k q2_k_s iq3_xxs iq3_xs iq3_s", "attn_v", "q4_k", grouped<4>},
    {"q2_k", "attn_v", "q3_k"},
    {"q3_k_m", "attn_v", "q5_k", first<2>},
    {"q3_k_m iq3_m", "attn_v", "q4_k"},
    {"q3_k_l", "attn_v", "q5_k"},
    {"q4_k_s", "attn_v", "q5_k", first<4>},
    {"iq4_nl iq4_xs", "attn_v", "q5_k", grouped<4>},
    {"iq2_k iq3_k iq3_kt", "attn_v", "iq4_k", grouped<2>},
    {"iq2_k", "attn_v", "iq3_k"},
    {"iq2_kl iq3_ks", "attn_v", "iq4_ks", grouped<2>},
    {"iq3_kl iq4_k iq4_ks iq4_kss iq4_kt", "attn_v", "iq5_k", grouped<2>},

    {smallest, "attn_k", "q4_k", eight_experts},
    {small, "attn_k", "q4_k", eight_experts},
    {ik_small, "attn_k", "q4_k", routed},
    {ik_usual, "attn_k", "q8_0", routed},
    {"*", "attn_k", "q8_0", eight_experts},
    {"iq3_xs", "attn_k", "iq3_xxs"},
    {"iq3_xxs", "attn_k", "iq2_s"},

    {ik_small, "attn_q", "q4_k", routed},
    {"iq3_xs", "attn_q", "iq3_xxs"},
    {"iq3_xxs", "attn_q", "iq2_s"},

    {smallest, "attn_output", "q5_k", eight_experts},
    {small, "attn_output", "q5_k", eight_experts},
    {"iq1_s iq1_m", "attn_output", "iq2_xxs"},
    {small, "attn_output", "iq3_s"},
    {"q3_k_l", "attn_output", "q4_k", lean},
    {"q2_k", "attn_output", "q2_k", lean},
    {"q3_k_m", "attn_output", "q3_k", lean},
    {"iq3_xxs", "attn_output", "iq3_xxs", lean},
    {"iq3_m", "attn_output", "iq3_s", lean},
    {"q2_k q3_k_s q3_k_m q4_k_s q4_k_m iq3_xxs iq3_xs iq3_s iq3_m iq4_nl iq4_xs", "attn_output", "q5_k",
     eight_experts},
    {"q3_k_l", "attn_output", "q3_k", eight_experts},
    {"iq2_k iq3_k iq3_ks iq3_kl iq3_kt iq4_k iq4_ks iq4_kss iq5_ks", "attn_output", "q5_k", routed},
    {ik_small, "attn_output", "q5_k", routed},
    {ik_smallest, "attn_output", "iq2_k"},
    {"q2_k", "attn_output", "q3_k"},
    {"iq3_xxs", "attn_output", "iq3_s"},
    {"q3_k_m iq3_m", "attn_output", "q4_k"},
    {"q3_k_l", "attn_output", "q5_k"},
    {"iq2_k iq2_kt", "attn_output", "iq3_k"},
    {"iq3_kl", "attn_output", "iq4_ks"},

    {"iq1_s_r4 iq1_m_r4 iq2_kt", "shexp", "iq4_k"},

    {smallest, "ffn_down", "q2_k", first_part<8>},
    {small, "ffn_down", "iq3_s", first_part<8>},
    {"iq2_kt", "ffn_down", "iq3_k", first_part<8>},
    {ik_small, "ffn_down", "q2_k", first_part<8>},
    {"q2_k", "ffn_down", "q3_k"},
    {"q2_k_s iq3_m", "ffn_down", "q4_k", first_part<8>},
    {"iq3_m", "ffn_down", "q4_k", both<eight_experts, favoured>},
    {"q3_k_m", "ffn_down", "q5_k", first_part<16>},
    {"q3_k_m", "ffn_down", "q4_k", favoured},
    {"q3_k_m", "ffn_down", "q3_k", lean},
    {"q3_k_m", "ffn_down", "q4_k"},
    {"q3_k_l q4_k_s", "ffn_down", "q4_k", lean},
    {"q3_k_l", "ffn_down", "q5_k"},
    {"q4_k_m", "ffn_down", "q6_k", first_part<16>},
    {"q4_k_m", "ffn_down", "q5_k", both<lean, favoured>},
    {"q4_k_m q5_k_m", "ffn_down", "q6_k", favoured},
    {"q4_k_s iq4_nl iq4_xs iq4_ks iq4_kss", "ffn_down", "q5_k", first_part<8>},
    {"iq3_kl", "ffn_down", "iq4_ks", favoured},

    {"iq3_xs", "ffn_gate", "iq3_xxs", middle},
    {"iq3_xs", "ffn_up", "iq3_xxs", middle},
    {"iq3_kl", "ffn_gate", "iq4_ks", favoured},
    {"iq3_kl", "ffn_up", "iq4_ks", favoured},
};

}  // namespace

std::span<const MixRule> ggml_mix_rules() {
  return rules;
}

}  // namespace spillcast
