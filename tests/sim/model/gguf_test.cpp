#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

constexpr std::uint32_t f32 = 0;
constexpr std::uint32_t q8_0 = 8;

struct TensorInfo {
  std::string name;
  /// Innermost first.
  std::vector<std::uint64_t> shape;
  std::uint32_t type = f32;
};

std::string gguf_text(const std::string& text) {
  return little_endian<std::uint64_t>(text.size()) + text;
}

/// A Llama of one block with a tied head, 32 wide. Each tensor gets 4 KiB, enough for 32 x 32 fp32 values.
struct GgufFile {
  std::uint32_t version = 3;
  std::string architecture = "llama";
  std::vector<std::pair<std::string, std::uint32_t>> numbers{{"llama.block_count", 1},
                                                             {"llama.embedding_length", 32},
                                                             {"llama.attention.head_count", 4},
                                                             {"llama.feed_forward_length", 32}};
  std::vector<TensorInfo> tensors{{"token_embd.weight", {32, 10}},
                                  {"blk.0.attn_norm.weight", {32}},
                                  {"blk.0.attn_q.weight", {32, 32}, q8_0},
                                  {"blk.0.attn_k.weight", {32, 32}},
                                  {"blk.0.attn_v.weight", {32, 32}},
                                  {"blk.0.attn_output.weight", {32, 32}},
                                  {"blk.0.ffn_norm.weight", {32}},
                                  {"blk.0.ffn_gate.weight", {32, 32}},
                                  {"blk.0.ffn_up.weight", {32, 32}},
                                  {"output_norm.weight", {32}},
                                  {"rope_freqs.weight", {4}},
                                  {"blk.0.ffn_down.weight", {32, 32}}};
  std::uint64_t spacing = 4096;

  std::string bytes() const {
    std::string file = "GGUF" + little_endian(version) + little_endian<std::uint64_t>(tensors.size()) +
                       little_endian<std::uint64_t>(numbers.size() + 1);
    file += gguf_text("general.architecture") + little_endian<std::uint32_t>(8) + gguf_text(architecture);
    for (const auto& [key, number] : numbers)
      file += gguf_text(key) + little_endian<std::uint32_t>(4) + little_endian(number);
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      file += gguf_text(tensors[index].name) + little_endian<std::uint32_t>(tensors[index].shape.size());
      for (const std::uint64_t length : tensors[index].shape) file += little_endian(length);
      file += little_endian(tensors[index].type) + little_endian(index * spacing);
    }
    file.resize(round_up(std::ssize(file), 32) + 4096 * tensors.size());
    return file;
  }
};

// The table, three norms and six matrices in fp32, and one matrix of 32 blocks of 34 bytes.
constexpr Bytes used_bytes = 4 * (320 + 3 * 32 + 6 * 1024) + 32 * 34;

class Gguf : public testing::Test {
 protected:
  std::string error_in(const std::string& bytes) { return error_loading(folder.write("model.gguf", bytes)); }

  template <class Change>
  std::string error_after(Change change) {
    GgufFile file;
    change(file);
    return error_in(file.bytes());
  }

  std::string write_part(std::uint32_t index, std::uint32_t promised = 12) {
    GgufFile part;
    part.tensors = {part.tensors.begin() + 6 * index, part.tensors.begin() + 6 * index + 6};
    if (index > 0) part.numbers.clear();
    part.numbers.insert(part.numbers.end(),
                        {{"split.no", index}, {"split.count", 2}, {"split.tensors.count", promised}});
    return folder.write("tiny-0000" + std::to_string(index + 1) + "-of-00002.gguf", part.bytes());
  }

  TemporaryFolder folder;
};

TEST_F(Gguf, TensorsKeepTheirRealTypesWhateverTheFileIsCalled) {
  for (const std::uint32_t version : {2, 3}) {
    Model model = load(folder.write("sha256-4f1c", GgufFile{version}.bytes()));
    EXPECT_EQ(count_graph(model.graph).weight_bytes, used_bytes);
    EXPECT_EQ(model.unused_bytes, 16);
    EXPECT_EQ(tensor_named(model.graph, "blk.0.attn_q.weight").type.name, "q8_0");
  }
}

TEST_F(Gguf, ALlamaWithExpertsIsAMixtral) {
  GgufFile file;
  file.tensors.clear();
  file.numbers.insert(file.numbers.end(), {{"llama.vocab_size", 10}, {"llama.expert_count", 0}});
  EXPECT_EQ(load(folder.write("dense.gguf", file.bytes())).family, "llama");
  file.numbers.back().second = 4;
  file.numbers.emplace_back("llama.expert_used_count", 2);
  EXPECT_EQ(load(folder.write("routed.gguf", file.bytes())).family, "mixtral");
}

TEST_F(Gguf, AFalconHasASecondNormOnlyIfItsTensorsDo) {
  GgufFile file{.architecture = "falcon",
                .numbers = {{"falcon.block_count", 1},
                            {"falcon.embedding_length", 32},
                            {"falcon.attention.head_count", 4},
                            {"falcon.attention.head_count_kv", 2},
                            {"falcon.feed_forward_length", 32}},
                .tensors = {{"token_embd.weight", {32, 10}},
                            {"blk.0.attn_qkv.weight", {32, 64}, q8_0},
                            {"blk.0.attn_output.weight", {32, 32}},
                            {"blk.0.ffn_up.weight", {32, 32}},
                            {"blk.0.ffn_down.weight", {32, 32}}}};
  for (const std::string norm : {"output_norm", "blk.0.attn_norm", "blk.0.attn_norm_2"}) {
    file.tensors.insert(file.tensors.end(), {{norm + ".weight", {32}}, {norm + ".bias", {32}}});
    if (norm == "output_norm") continue;
    EXPECT_EQ(load(folder.write("falcon.gguf", file.bytes())).unused_bytes, 0) << norm;
  }
}

TEST_F(Gguf, AnyPartOrTheFolderLeadsToAllParts) {
  const std::string second = write_part(1);
  EXPECT_THAT(error_loading(second),
              HasSubstr("tiny-00001-of-00002.gguf: this part of the model is missing"));
  folder.write("mmproj-f16.gguf", "");
  for (const std::string& path : {write_part(0), second, folder.path()}) {
    const Model model = load(path);
    EXPECT_EQ(model.name, "tiny");
    EXPECT_EQ(count_graph(model.graph).weight_bytes, used_bytes);
  }
  EXPECT_THAT(error_loading(write_part(0, 13)), HasSubstr("promises 13 tensors"));
  folder.write("other.gguf", GgufFile().bytes());
  EXPECT_THAT(error_loading(folder.path()), HasSubstr("several models"));
}

TEST_F(Gguf, RefusesACutFile) {
  const std::string whole = GgufFile().bytes();
  for (std::size_t size = 0; size < 900; size += 7)
    EXPECT_THAT(error_in(whole.substr(0, size)), HasSubstr("cut short"));
  EXPECT_THAT(error_in(whole.substr(0, whole.size() - 1)), HasSubstr("'blk.0.ffn_down.weight' ends at byte"));
}

TEST_F(Gguf, RefusesALyingHeader) {
  const std::string huge = little_endian(std::uint64_t{1} << 63);
  EXPECT_THAT(error_in(GgufFile().bytes().replace(8, 8, huge)), HasSubstr("the limits are"));
  EXPECT_THAT(error_in(GgufFile().bytes().replace(24, 8, huge)), HasSubstr("a name at byte"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.version = 1; }), HasSubstr("version 1"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.spacing = 32; }), HasSubstr("overlaps"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.spacing = -32; }), HasSubstr("past the end"));
  EXPECT_THAT(error_after([](GgufFile& file) {
                file.tensors[0].shape = {1ULL << 32, 1ULL << 32};
              }),
              HasSubstr("10^14"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.tensors[0].type = 77; }), HasSubstr("unknown type 77"));
  EXPECT_THAT(error_after([](GgufFile& file) {
                file.tensors[2].shape = {16, 64};
              }),
              HasSubstr("whole blocks"));
  EXPECT_THAT(error_after([](GgufFile& file) {
                file.tensors[3].shape = {32, 8};
              }),
              HasSubstr("metadata implies"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.tensors[3] = file.tensors[4]; }),
              HasSubstr("stored twice"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.numbers[0].second = 2; }),
              HasSubstr("'blk.1.attn_norm.weight' is missing"));
  EXPECT_THAT(error_after([](GgufFile& file) { file.architecture = "rwkv6"; }),
              HasSubstr("'rwkv6' is not modelled"));
  EXPECT_THAT(error_in("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
}

TEST_F(Gguf, ReadsRealFiles) {
  REQUIRE_SHARED();
  const GraphCounts stories = count_graph(load(shared_path("models/files/stories260K.gguf")).graph);
  EXPECT_EQ(stories.parameters, 292800);
  EXPECT_EQ(stories.weight_bytes, 4 * 292800);
  const Model header_only = load(shared_path("models/files/ggml-vocab-phi-3.gguf"));
  EXPECT_EQ(count_graph(header_only.graph).parameters, 3821079552);
  EXPECT_THAT(header_only.warnings.at(0), HasSubstr("no tensors"));
}

}  // namespace
}  // namespace spillcast
