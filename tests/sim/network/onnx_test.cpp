#include "base/field.hpp"
#include "base/files.hpp"
#include "sim/model/check_graph.hpp"
#include "sim/model/graph_counts.hpp"
#include "tests/sim/network/networks.hpp"

namespace spillcast {
namespace {

using ::testing::Contains;

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  for (std::size_t at = bytes.find(from); at != std::string::npos; at = bytes.find(from, at + to.size()))
    bytes.replace(at, from.size(), to);
  return bytes;
}

TEST(Onnx, BothExportersGivePyTorchsCounts) {
  const Value document = parse_json(read_text_file(case_path("expected.json"), mib), "");
  for (const auto& [name, expected] : Field(document, "").members()) {
    for (const auto& [exporter, lost] : {std::pair{"-torchscript.onnx", 4}, {"-dynamo.onnx", 8}}) {
      SCOPED_TRACE(name + exporter);
      const Model model = load_network(case_path(name + exporter));
      // Folding turns a norm's 4 scales and 4 shifts into 4 biases, which the newer exporter drops as zeros.
      const bool folded = name == "residual";
      EXPECT_EQ(count_graph(model.graph).parameters,
                expected.at("parameters").integer() - (folded ? lost : 0));
      EXPECT_EQ(flops_of(model.graph), expected.at("flops").number());
      EXPECT_EQ(::testing::Value(model.warnings, Contains(HasSubstr("folded batch norms"))), folded);
      EXPECT_EQ(model.graph.not_executable.empty(), name != "unet" && name != "mixer");
      EXPECT_FALSE(model.checkpoint.tensors.empty());
      EXPECT_NO_THROW(check_graph(model.graph, ""));
    }
  }
}

TEST(Onnx, PublishedModelsGiveTheReferenceCounts) {
  REQUIRE_SHARED();
  for (const auto& [name, values, multiplications] : {std::tuple{"bvlc_alexnet", 60965224, 654560384.0},
                                                      {"densenet121", 8146152, 2834161664},
                                                      {"inception_v1", 6998552, 1431556352},
                                                      {"resnet50", 25610152, 4089184256},
                                                      {"squeezenet", 1235496, 349151936},
                                                      {"vgg19", 143667240, 19632062464}}) {
    const Graph graph = load_network(shared_path("models/files/light_" + std::string(name) + ".onnx")).graph;
    EXPECT_EQ(count_graph(graph).weight_bytes / 4, values) << name;
    EXPECT_EQ(flops_of(graph) / 2, multiplications) << name;
    EXPECT_NO_THROW(check_graph(graph, name));
  }
}

TEST(Onnx, FindsTheSameWeightsInsideTheFileAndBesideIt) {
  const auto stored = [](const Model& model, const char* name) {
    const StoredTensor& tensor = *index_checkpoint(model.checkpoint).at(name);
    return read_file(model.checkpoint.files[tensor.file], mib).substr(tensor.offset, tensor.bytes);
  };
  const Model inside = load_network(case_path("perceptron-torchscript.onnx"));
  const Model beside = load_network(case_path("perceptron-dynamo.onnx"));
  EXPECT_EQ(stored(beside, "0.weight"), read_file(case_path("perceptron-dynamo.onnx.data"), mib));
  EXPECT_EQ(stored(inside, "0.weight"), stored(beside, "0.weight"));
  EXPECT_EQ(stored(inside, "0.bias"), stored(beside, "0.bias"));
}

TEST(Onnx, PredictsWithoutItsExternalDataAndNeverLeavesItsFolder) {
  const TemporaryFolder folder;
  const std::string bytes = read_file(case_path("perceptron-dynamo.onnx"), mib);
  const Model alone = load_network(folder.write("alone.onnx", bytes));
  EXPECT_THAT(alone.warnings, Contains(HasSubstr("perceptron-dynamo.onnx.data' is missing")));
  EXPECT_TRUE(alone.checkpoint.tensors.empty());
  const std::string outside = folder.write("outside.onnx", replaced(bytes, "perceptron-dy", "../ceptron-dy"));
  EXPECT_THAT(error_of([&] { load_network(outside); }), HasSubstr("outside the model's folder"));
}

TEST(Onnx, KeepsPyTorchsNamesForABatchNorm) {
  for (const char* file : {"unfolded-torchscript.onnx", "unfolded-dynamo.onnx"}) {
    const Model model = load_network(case_path(file));
    EXPECT_EQ(count_of(model.graph, OperationKind::batch_norm), 1);
    const StoredTensor& variance = *index_checkpoint(model.checkpoint).at("norm.running_var");
    // A new norm's variances are 1.
    EXPECT_EQ(read_file(model.checkpoint.files[variance.file], mib).substr(variance.offset, 4),
              std::string("\0\0\x80\x3f", 4));
  }
}

TEST(Onnx, TakesAnotherSizeOfImage) {
  // The stem has 4 x 27 weights and 32 x 32 outputs, the branch 4 x 18 and 16 x 16, and the head 40.
  EXPECT_EQ(flops_of(load_network(case_path("residual-torchscript.onnx"), 32).graph) / 2,
            108 * 1024 + 72 * 256 + 40);
}

TEST(Onnx, NamesAnUnknownOperatorWithItsNode) {
  const TemporaryFolder folder;
  const std::string bytes = read_file(case_path("residual-torchscript.onnx"), mib);
  const std::string path =
      folder.write("m.onnx", replaced(replaced(bytes, "\x22\x04Relu", "\x22\x04LSTM"), "Gemm", "TopK"));
  EXPECT_THAT(error_of([&] { load_network(path); }),
              HasSubstr("m.onnx, node '/Relu' (LSTM): the operator 'LSTM' is not modelled; nor is 'TopK'"));
}

TEST(Onnx, NeverEntersNestedGraphs) {
  const auto field = [](int number, const std::string& bytes) {
    std::string encoded(1, static_cast<char>(8 * number + 2));
    std::size_t length = bytes.size();
    for (; length >= 128; length /= 128) encoded += static_cast<char>(128 + length % 128);
    return encoded + static_cast<char>(length) + bytes;
  };
  std::string graph;
  for (int depth = 0; depth < 2000; ++depth) graph = field(1, field(2, "y") + field(5, field(6, graph)));
  const std::string file = field(7, graph);
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { load_network(folder.write("deep.onnx", file)); }),
              HasSubstr("no graph of nodes and outputs"));
}

TEST(Onnx, ADamagedFileIsRefusedOrGivesAValidGraph) {
  const TemporaryFolder folder;
  const std::string bytes = read_file(case_path("mixer-torchscript.onnx"), mib);
  EXPECT_THAT(error_of([&] { load_network(folder.write("m.onnx", bytes.substr(0, 3000))); }),
              HasSubstr("cut short"));
  EXPECT_THAT(error_of([&] { load_network(folder.write("m.onnx", "")); }), HasSubstr("it is empty"));
  for (std::size_t at = 0; at < bytes.size(); at += 37) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
    Graph graph;
    try {
      graph = load_network(folder.write("m.onnx", damaged)).graph;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::bad_input);
      continue;
    }
    EXPECT_NO_THROW(check_graph(graph, "")) << at;
  }
}

}  // namespace
}  // namespace spillcast
