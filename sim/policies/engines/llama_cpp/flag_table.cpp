#include "sim/policies/engines/llama_cpp/flag_table.hpp"

#include <algorithm>
#include <unordered_map>

namespace spillcast::llama_cpp {
namespace {

using F = Flags&;
using V = const FlagValue&;
using enum Takes;
using ggml::always;
using ggml::never;

constexpr Feature ik_only{never, always};
constexpr Feature mainline_only{always, never};

void ignore(F /*flags*/, V /*value*/) {}

void not_modelled(F flags, V value) {
  flags.warnings.push_back(value.flag + " bears on speed or memory, and is not modelled.");
}

void not_modelled_if_on(F flags, V value) {
  if (value.on()) not_modelled(flags, value);
}

void set_gpu_layers(F flags, V value) {
  flags.gpu_layers.reset();
  if (value.is("auto") || value.is("-1")) return;
  flags.gpu_layers = value.is("all") || value.is("-2") ? all_layers : value.count();
}

void add_overrides(F flags, V value) {
  constexpr std::size_t most_rules = 512;
  for (Override& rule : value.overrides()) flags.overrides.push_back(std::move(rule));
  if (flags.overrides.size() > most_rules) throw value.invalid("Give at most 512 rules.");
}

void add_cpu_experts(F flags, std::int64_t layers) {
  if (layers > 0) flags.overrides.push_back({.expert_layers = layers});
}

void set_split_mode(F flags, V value) {
  flags.split_mode = value.is("attn") ? SplitMode::graph : parse_name<SplitMode>(value.text, value.flag);
}

void set_load_mode(F flags, V value) {
  flags.mmap = lower_case(value.text).find("mmap") != std::string::npos || value.is("auto");
  flags.mlock = lower_case(value.text).find("mlock") != std::string::npos;
  if (!flags.mmap && !flags.mlock && !value.is("none") && !value.is("dio"))
    throw value.invalid("Use none, mmap, mlock or dio.");
}

/// Pairs of an operation's number in ggml and whether it may be streamed. -1 stands for all.
void set_offload_policy(F flags, V value) {
  const std::vector<std::string_view> pieces = split(value.text, ',');
  if (pieces.size() % 2 != 0) throw value.invalid("Give pairs of numbers, as in 26,0,27,0,29,0.");
  for (std::size_t index = 0; index < pieces.size(); index += 2) {
    const std::int64_t operation = FlagValue{value.flag, std::string(pieces[index])}.count(-1);
    const bool on = FlagValue{value.flag, std::string(pieces[index + 1])}.on();
    if (operation == -1 || operation == 26) flags.offload_dense = on;
    if (operation == -1 || operation == 27 || operation == 29) flags.offload_experts = on;
    if (operation != -1 && operation != 26 && operation != 27 && operation != 29)
      not_modelled(flags, {value.flag + " " + std::to_string(operation), ""});
  }
}

/// "K,T" keeps K experts, and those whose share is above T times the best. At T = 1 that is exactly K.
void set_expert_reduction(F flags, V value) {
  if (value.text.starts_with("-1")) return;
  const std::vector<double> numbers = value.numbers();
  if (numbers.size() != 2 || numbers[0] < 1) throw value.invalid("Give a count and a threshold, as in 6,1.");
  flags.marks_dropped_experts = true;
  if (numbers[1] > 0) flags.experts_used = static_cast<std::int64_t>(numbers[0]);
  if (numbers[1] > 0 && numbers[1] < 1) not_modelled(flags, {value.flag + " with a threshold under 1", ""});
}

void set_cuda_parameters(F flags, V value) {
  for (const std::string_view piece : split(value.text, ',')) {
    const std::size_t equals = piece.find('=');
    const FlagValue setting{value.flag + " " + printable(piece.substr(0, equals)),
                            std::string(piece.substr(equals + 1))};
    if (piece.starts_with("offload-batch-size=")) {
      flags.offload_threshold = setting.count();
    } else if (piece.starts_with("graphs=")) {
      flags.cuda_graphs = setting.on();
    } else {
      not_modelled(flags, setting);
    }
  }
}

void set_metadata(F flags, V value) {
  constexpr std::string_view key = ".expert_used_count=int:";
  const std::size_t found = value.text.find(key);
  if (found == std::string::npos) return not_modelled(flags, value);
  const std::string rest = value.text.substr(found + key.size());
  flags.experts_used = FlagValue{value.flag, rest.substr(0, rest.find(','))}.count(1);
}

/// Elsewhere than in llama-bench, -p is the prompt's text.
void set_prompt(F flags, V value) {
  const bool number = !value.text.empty() && value.text.find_first_not_of("0123456789") == std::string::npos;
  if (flags.one_test) return;
  if (flags.program == Program::bench || (flags.program == Program::unnamed && number))
    flags.prompt = value.count();
}

void set_output(F flags, V value) {
  if (!flags.one_test) flags.output = value.is("0") ? 0 : value.positive();
}

/// "numactl" leaves the choice to that launcher.
void set_numa(F flags, V value) {
  if (value.is("distribute")) {
    flags.numa = true;
  } else if (value.is("isolate")) {
    flags.one_node = true;
  } else if (!value.is("numactl") && !value.is("disabled")) {
    not_modelled(flags, {value.flag + " " + in_quotes(value.text), ""});
  }
}

void set_prompt_and_output(F flags, V value) {
  const std::vector<double> numbers = value.numbers();
  if (numbers.size() != 2) throw value.invalid("Give the prompt and the output, as in 512,128.");
  flags.prompt = static_cast<std::int64_t>(numbers[0]);
  flags.output = static_cast<std::int64_t>(numbers[1]);
  flags.one_test = true;
}

constexpr FlagRule rules[] = {
    {"-m --model", value, [](F f, V v) { f.model = v.text; }},
    {"-hf -hfr --hf-repo", value, [](F f, V v) { f.repository = v.text; }},
    {"-hff --hf-file -mu --model-url", value, [](F f, V v) { f.remote_file = v.text; }},
    {"-p --prompt --n-prompt", value, set_prompt},
    {"-n --predict --n-predict --n-gen", value, set_output},
    {"-pg", value, set_prompt_and_output},
    {"-d --n-depth", value, [](F f, V v) { f.depth = v.count(); }},

    {"-ngl --gpu-layers --n-gpu-layers", value, set_gpu_layers},
    {"-ot --override-tensor", value, add_overrides, feature::tensor_overrides},
    {"-cmoe --cpu-moe", toggle, [](F f, V v) { add_cpu_experts(f, v.on() ? all_layers : 0); },
     feature::cpu_moe},
    {"-ncmoe --n-cpu-moe", value, [](F f, V v) { add_cpu_experts(f, v.count()); }, feature::cpu_moe},
    {"-sm --split-mode", value, set_split_mode},
    {"-ts --tensor-split", value, [](F f, V v) { f.tensor_split = v.numbers(); }},
    {"-mg --main-gpu", value, [](F f, V v) { f.main_gpu = v.count(); }},
    {"-dev --device", value, [](F f, V v) { f.devices = v.is("auto") ? f.devices : v.devices(); }},
    {"CUDA_VISIBLE_DEVICES", value, [](F f, V v) { f.visible_devices = v.devices(); }},
    {"-fit --fit", toggle, [](F f, V v) { f.fit = v.on(); }},
    {"-fitt --fit-target --fit-margin", value, [](F f, V v) { f.fit_margins_mib = v.numbers(); }},
    {"-fitc --fit-ctx", value, [](F f, V v) { f.fit_context = v.count(1); }},

    {"-mmp --mmap", toggle, [](F f, V v) { f.mmap = v.on(); }},
    {"--no-mmap -dio --direct-io", toggle, [](F f, V v) { f.mmap = f.mmap && !v.on(); }},
    {"-lm --load-mode", value, set_load_mode, mainline_only},
    {"--mlock", toggle, [](F f, V v) { f.mlock = v.on(); }},
    {"--no-host", toggle, [](F f, V v) { f.pinned = !v.on(); }, mainline_only},
    // The engine asks only whether these variables are set.
    {"GGML_CUDA_NO_PINNED", value, [](F f, V) { f.pinned = false; }},
    {"GGML_CUDA_REGISTER_HOST", value, [](F f, V) { f.register_host = true; }},
    {"GGML_CUDA_ENABLE_UNIFIED_MEMORY", value, [](F f, V) { f.unified_memory = true; }},
    {"GGML_CUDA_DISABLE_GRAPHS", value, [](F f, V) { f.cuda_graphs = false; }},
    {"--numa", value, set_numa},
    {"--repack", toggle, [](F f, V v) { f.repack = v.on(); }, mainline_only},
    {"-nr --no-repack", toggle, [](F f, V v) { f.repack = !v.on(); }, mainline_only},
    {"-rtr --run-time-repack", toggle, [](F f, V v) { f.run_time_repack = v.on(); }, ik_only},

    {"-c --ctx-size", value, [](F f, V v) { f.context = v.count(); }},
    {"-b --batch-size --batch", value, [](F f, V v) { f.batch = v.count(1); }},
    {"-ub --ubatch-size --ubatch", value, [](F f, V v) { f.micro_batch = v.positive().value_or(INT32_MAX); }},
    {"-np --parallel --n-parallel", value, [](F f, V v) { f.parallel = v.positive(); }},
    {"-kvu --kv-unified", toggle, [](F f, V v) { f.unified_cache = v.on(); }, mainline_only},
    {"-kvo --kv-offload", toggle, [](F f, V v) { f.cache_offload = v.on(); }},
    {"-nkvo --no-kv-offload", toggle, [](F f, V v) { f.cache_offload = !v.on(); }},
    {"--swa-full", toggle, [](F f, V v) { f.full_windows = v.on(); }, mainline_only},
    {"-ctk --cache-type-k", value, [](F f, V v) { f.key_type = v.cache_type(); }},
    {"-ctv --cache-type-v", value, [](F f, V v) { f.value_type = v.cache_type(); }},
    {"-fa --flash-attn", toggle, [](F f, V v) { f.flash_attention = v.on(); }},
    {"-no-fa --no-flash-attn", toggle, [](F f, V v) { f.flash_attention = !v.on(); }},
    {"-mla --mla-use --mla-attn", value, [](F f, V v) { f.mla = std::min<std::int64_t>(v.count(), 3); },
     ik_only},
    {"-amb --attention-max-batch --attn-max-batch", value,
     [](F f, V v) { f.attention_scratch_mib = v.count(); }, ik_only},

    {"-t --threads", value, [](F f, V v) { f.threads = v.positive(); }},
    {"-tb --threads-batch", value, [](F f, V v) { f.batch_threads = v.positive(); }},
    {"--op-offload", toggle, [](F f, V v) { f.offload_dense = f.offload_experts = v.on(); }},
    {"-nopo --no-op-offload",
     toggle,
     [](F f, V v) { f.offload_dense = f.offload_experts = !v.on(); },
     {202505, never}},
    {"GGML_OP_OFFLOAD_MIN_BATCH", value, [](F f, V v) { f.offload_threshold = v.count(); },
     feature::offload_threshold_variable},
    {"-op --offload-policy", value, set_offload_policy, ik_only},
    {"-cuda --cuda-params", value, set_cuda_parameters, ik_only},
    {"-ooae --offload-only-active-experts",
     toggle,
     [](F f, V v) { f.only_used_experts = v.on(); },
     {never, 202509}},
    {"-no-ooae --no-offload-only-active-experts", toggle, [](F f, V v) { f.only_used_experts = !v.on(); },
     ik_only},
    {"-fmoe --fused-moe", toggle, [](F f, V v) { f.fused_experts = v.on(); }, ik_only},
    {"-no-fmoe --no-fused-moe", toggle, [](F f, V v) { f.fused_experts = !v.on(); }, ik_only},
    {"-ser --smart-expert-reduction", value, set_expert_reduction, ik_only},
    {"-okv --override-kv", value, set_metadata},

    {"-md --model-draft --spec-draft-model -hfd -hfrd --hf-repo-draft --spec-draft-hf --spec-type "
     "--spec-stage "
     "-mm --mmproj -mmu --mmproj-url --lora --lora-scaled --control-vector --rpc -C --cpu-mask -Cr "
     "--cpu-range "
     "-Cb --cpu-mask-batch -Crb --cpu-range-batch --poll --max-gpu -gfm --gpu-fit-margin -ctk-first "
     "-ctk-last "
     "-ctv-first -ctv-last -wgt --worst-graph-tokens -grt -cram --cache-ram -ctxcp --ctx-checkpoints "
     "--swa-checkpoints -gp -tgb -npp -ntg -npl --grammar --grammar-file -j --json-schema -jf "
     "--json-schema-file GGML_CUDA_FORCE_MMQ GGML_CUDA_FORCE_CUBLAS GGML_CUDA_DISABLE_FUSION "
     "GGML_CUDA_GRAPH_OPT GGML_CUDA_P2P CUDA_SCALE_LAUNCH_QUEUES LLAMA_SET_ROWS",
     value, not_modelled},
    {"-embd --embedding --embeddings --rerank --reranking -mtp --multi-token-prediction --spec-default -thp "
     "--transparent-huge-pages -mqkv --merge-qkv -muge --merge-up-gate-experts -khad --k-cache-hadamard "
     "-vhad "
     "--v-cache-hadamard -ger --grouped-expert-routing -no-fug --no-fused-up-gate -no-mmad -no-gr "
     "--no-graph-reuse -smgs -sas --scheduler-async -rcache --rope-cache -dsa --defer-experts "
     "--prefetch-experts "
     "--swa-compress -bs --backend-sampling --low-vram --memory-f32 -nommq --no-mul-mat-q",
     toggle, not_modelled_if_on},
    {"--control-vector-layer-range", two_values, ignore},
    // Those of a draft model matter only beside -md, which has its warning.
    {"-ngld --gpu-layers-draft --n-gpu-layers-draft -devd --device-draft -cd --ctx-size-draft -td -tbd -ctkd "
     "-ctvd "
     "-otd -ncmoed --draft --draft-n --draft-max --draft-min --draft-p-min --spec-draft-n-max "
     "--spec-draft-n-min "
     "-hft --hf-token -s --seed -f --file -r --repetitions "
     "--reverse-prompt -sys --system-prompt -sysf --keep --temp --temperature --top-k --top-p --min-p "
     "--typical "
     "--tfs --top-nsigma --top-n-sigma --samplers --sampling-seq --repeat-last-n --repeat-penalty "
     "--presence-penalty --frequency-penalty --dry-multiplier --dry-base --dry-allowed-length "
     "--dry-penalty-last-n --dry-sequence-breaker --xtc-probability --xtc-threshold --dynatemp-range "
     "--dynatemp-exp --mirostat --mirostat-lr --mirostat-ent -l --logit-bias --rope-scaling --rope-scale "
     "--rope-freq-base --rope-freq-scale --yarn-orig-ctx --yarn-ext-factor --yarn-attn-factor "
     "--yarn-beta-slow "
     "--yarn-beta-fast -dt --defrag-thold --prio --prio-batch --cpu-strict --delay -o --output -oe "
     "--output-err "
     "--output-format -a --alias --host --port --path --api-key --api-key-file --api-prefix --ssl-key-file "
     "--ssl-cert-file -to --timeout --threads-http --cache-reuse --slot-save-path -sps --chat-template "
     "--chat-template-file --chat-template-kwargs --reasoning-format --reasoning-budget --in-prefix "
     "--in-suffix "
     "--prompt-cache --log-file --log-format -lv --verbosity --log-verbosity --pooling --chunks -w",
     value, ignore},
    {"-v --verbose --verbose-prompt --progress --perf --no-perf -e --escape --no-escape -i --interactive -if "
     "--interactive-first -cnv --conversation -no-cnv --no-conversation -st --single-turn -co --color -mli "
     "--multiline-input --simple-io --no-display-prompt -sp --special --ignore-eos --jinja --no-jinja -rea "
     "--reasoning --warmup --no-warmup -wb --warmup-batch -cb --cont-batching -nocb --no-cont-batching "
     "--context-shift --no-context-shift --metrics --props --slots --no-slots --webui --no-webui --ui "
     "--no-ui "
     "--log-disable --log-colors --log-prefix --log-timestamps --offline --check-tensors -vq "
     "--validate-quants "
     "--no-mmproj --no-mmproj-offload --cache-prompt --no-cache-prompt -no-kvu --no-kv-unified -ndio "
     "--no-direct-io -gr --graph-reuse -mmq --mul-mat-q",
     toggle, ignore},
};

}  // namespace

const FlagRule* find_flag(std::string_view name) {
  // A search reads thousands of command lines.
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const FlagRule*> index;
    for (const FlagRule& rule : rules) {
      for (const std::string_view spelling : split(rule.names, ' ')) index.emplace(spelling, &rule);
    }
    return index;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace spillcast::llama_cpp
