#include <algorithm>
#include <filesystem>

#include "api/predict.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "executor/cuda/record/spool.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace spillcast::fuzz {
namespace {

using Seeds = std::vector<std::string>;

struct Borrowed {
  std::string_view target;
  std::string_view folder;
  std::string_view ending;
};

constexpr Borrowed borrowed[] = {
    {"scenario", "examples", ".toml"},
    {"config", "tests/data/oracles", "/config.json"},
    {"onnx", "tests/sim/network/cases", ".onnx"},
    {"layers", "sim/catalogue/networks", "small-cnn.layers.toml"},
    {"tokenizer", "tests/data/oracles/tokenizers", "2.json"},
    {"tokenizer", "tests/data/oracles/tokenizers", "3.json"},
    {"tokenizer", "tests/data/oracles/tokenizers", "opt.json"},
};

void add_files(const std::string& folder, std::string_view ending, Seeds& seeds) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().string().ends_with(ending)) seeds.push_back(read_file(entry.path(), mib));
  }
}

/// In seeds.txt, a line "=== TARGET" starts each seed.
void add_written(std::string_view target, Seeds& seeds) {
  const std::string text = read_file(source_path("tests/fuzz/seeds.txt"), mib);
  bool wanted = false;
  for (const std::string_view line : split(trim(text), '\n')) {
    if (line.starts_with("=== ")) {
      wanted = line.substr(4) == target;
      if (wanted) seeds.emplace_back();
    } else if (wanted) {
      seeds.back().append(seeds.back().empty() ? "" : "\n").append(line);
    }
  }
}

template <class... Number>
std::string bytes_of(Number... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

/// One block of a Llama, with a 32 x 32 matrix of q8_0 for each product.
std::string gguf_header(bool with_tensors) {
  const auto text = [](const std::string& words) { return bytes_of(words.size()) + words; };
  Seeds keys{text("general.architecture") + bytes_of(8) + text("llama"),
             text("tokenizer.ggml.tokens") + bytes_of(9, 8, 2L) + text("a") + text("b"),
             text("llama.attention.head_count_kv") + bytes_of(9, 4, 1L, 2),
             text("llama.rope.freq_base") + bytes_of(6, 1e4F)};
  for (const auto& [key, value] : {std::pair{"general.alignment", 32},
                                   {"general.file_type", 7},
                                   {"llama.block_count", 1},
                                   {"llama.embedding_length", 32},
                                   {"llama.feed_forward_length", 32},
                                   {"llama.attention.head_count", 2},
                                   {"llama.context_length", 4096},
                                   {"llama.vocab_size", 32}}) {
    keys.push_back(text(key) + bytes_of(4, value));
  }
  Seeds tensors;
  for (const std::string name :
       {"token_embd", "output_norm", "blk.0.attn_norm", "blk.0.attn_q", "blk.0.attn_k", "blk.0.attn_v",
        "blk.0.attn_output", "blk.0.ffn_norm", "blk.0.ffn_gate", "blk.0.ffn_up", "blk.0.ffn_down"}) {
    const std::string shape = name.ends_with("norm") ? bytes_of(1, 32L, 0) : bytes_of(2, 32L, 32L, 8);
    if (with_tensors)
      tensors.push_back(text(name + ".weight").append(shape).append(bytes_of(2048 * tensors.size())));
  }
  return "GGUF" + bytes_of(3, tensors.size(), keys.size()) + join(keys, "") + join(tensors, "");
}

void add_safetensors(Seeds& seeds) {
  const std::string file = read_file(source_path("tests/data/oracles/opt/model.safetensors"), mib);
  const std::size_t end = 8 + static_cast<unsigned char>(file[0]) + 256 * static_cast<unsigned char>(file[1]);
  seeds.push_back(file.substr(0, end));
  seeds.push_back(file.substr(8, end - 8));
}

/// The schedule or the trace of a tiny model whose weights are streamed.
void add_predicted(bool schedule, Seeds& seeds) {
  const TemporaryFolder folder;
  const Question question{"",
                          {{"model.name", source_path("tests/data/oracles/mixtral/config.json")},
                           {"model.layers", "1"},
                           {"job.prompt", "0"},
                           {"job.output", schedule ? "2" : "1"},
                           {"plan.weights", "ram"}}};
  const std::string path = folder.path("out.json");
  predict(question, schedule ? PredictOutputs{.schedule = path} : PredictOutputs{.trace = path});
  seeds.push_back(read_file(path, mib));
}

void add_spool(Seeds& seeds) {
  cupti::Activities buffer{.names = {"", "_Z5saxpyv"}, .repairs = {{"lost records", 1}}};
  for (std::uint32_t kind = 0; kind <= static_cast<std::uint32_t>(cupti::Kind::external_id); ++kind) {
    buffer.all.push_back({.start = 10 + kind,
                          .end = 20 + kind,
                          .bytes = 64,
                          .external_id = 5,
                          .name = 1,
                          .correlation = 1 + kind / 4,
                          .stream = 7,
                          .kind = static_cast<cupti::Kind>(kind)});
  }
  const record::SpoolFolder folder;
  record::SpoolWriter writer(folder.path());
  writer.add(buffer);
  writer.add_problem("none");
  writer.finish();
  add_files(folder.path(), "", seeds);
}

}  // namespace

std::vector<std::string> seeds_of(std::string_view target) {
  Seeds seeds;
  add_written(target, seeds);
  for (const Borrowed& files : borrowed) {
    if (files.target == target) add_files(source_path(files.folder), files.ending, seeds);
  }
  if (target == "gguf") seeds = {gguf_header(true), gguf_header(false)};
  if (target == "safetensors") add_safetensors(seeds);
  if (target == "schedule" || target == "trace") add_predicted(target == "schedule", seeds);
  if (target == "spool") add_spool(seeds);
  std::ranges::sort(seeds);
  return seeds;
}

}  // namespace spillcast::fuzz
