#include <map>

#include "base/files.hpp"
#include "sim/model/check_graph.hpp"
#include "sim/model/graph_counts.hpp"
#include "sim/model/graph_json.hpp"
#include "tests/sim/network/networks.hpp"

namespace spillcast {
namespace {

Model load_list(const std::string& layers, const std::string& head = "version = 1\ninput = [3, 8, 8]\n") {
  const TemporaryFolder folder;
  return load_network(folder.write("net.toml", head + "layers = [" + layers + "]"));
}

TEST(LayerList, TheCatalogueAgreesWithTorchvision) {
  const Value document = parse_json(read_text_file(case_path("catalogue.json"), mib), "");
  for (const auto& [name, expected] : Field(document, "").members()) {
    const Graph graph = load_network(name).graph;
    EXPECT_EQ(count_graph(graph).parameters, expected.at("parameters").integer()) << name;
    EXPECT_EQ(flops_of(graph), expected.at("flops").number()) << name;
    std::map<std::string, std::int64_t> theirs;
    for (const auto& [key, values] : expected.at("state_dict").members()) theirs[key] = values.integer();
    std::map<std::string, std::int64_t> ours;
    for (const Tensor& tensor : graph.tensors) {
      if (!tensor.is_weight()) continue;
      const std::vector<std::string> parts = stored_parts(tensor);
      for (const std::string& part : parts) ours[part] = tensor.values() / std::ssize(parts);
    }
    EXPECT_EQ(ours, theirs) << name;
  }
}

TEST(LayerList, EachResidualBlockIsALayer) {
  const Graph graph = load_network("resnet50").graph;
  EXPECT_EQ(graph.blocks, 3 + 4 + 6 + 3);
  std::int32_t sums = 0;
  for (const Operation& operation : graph.operations) {
    if (operation.kind != OperationKind::add) continue;
    EXPECT_EQ(operation.layer, ++sums);
  }
}

TEST(LayerList, TheImagesSideSetsEveryShape) {
  // Two pools leave 2 x 2 pixels of 32 channels.
  EXPECT_EQ(count_graph(load_network("small-cnn", 8).graph).parameters,
            16 * 10 + 32 * 145 + 64 * 129 + 10 * 65);
  EXPECT_THAT(error_of([] { load_network("small-cnn", 3); }),
              HasSubstr("a window of 2 x 2 does not fit in its input of 1 x 1"));
}

TEST(LayerList, JoinsBranchesAndDropsUnusedOnes) {
  const Graph graph = load_list(R"({type = "conv", name = "a", filters = 2, size = [1, 3], padding = [0, 1]},
      {type = "sigmoid", name = "unused"},
      {type = "concat", from = ["a", "input"]}, {type = "max_pool", size = 3, ceil = true})")
                          .graph;
  EXPECT_EQ(graph.tensors[graph.logits].image, (ImageShape{5, 3, 3}));
  EXPECT_EQ(graph.operations.size(), 3);
  EXPECT_EQ(graph.not_executable, "");
  EXPECT_NO_THROW(check_graph(graph, ""));
}

TEST(LayerList, NamesEachMistakeAndItsLine) {
  const auto problem = [](const std::string& layers) { return error_of([&] { load_list(layers); }); };
  EXPECT_THAT(problem("\n{type = 'lstm'}"),
              HasSubstr("net.toml, line 4, layers[0].type: unknown layer type 'lstm'"));
  EXPECT_THAT(problem("{type = 'conv', filters = 2, kernel = 3}"), HasSubstr("unknown key 'kernel'"));
  EXPECT_THAT(problem("{type = 'conv', filters = 4, size = 3, groups = 2}"),
              HasSubstr("2 groups do not divide"));
  EXPECT_THAT(problem("{type = 'relu', from = 'later'}"), HasSubstr("no earlier layer is named 'later'"));
  EXPECT_THAT(problem("{type = 'relu', name = 'input'}"), HasSubstr("taken"));
  EXPECT_THAT(problem("{type = 'add'}"), HasSubstr("two inputs or more"));
  EXPECT_THAT(problem("{type = 'max_pool', size = 2, name = 'p'}, {type = 'add', from = ['p', 'input']}"),
              HasSubstr("it adds 3 x 4 x 4 to 3 x 8 x 8"));
  EXPECT_THAT(problem("{type = 'flatten'}, {type = 'max_pool', size = 2}"), HasSubstr("needs an image"));
  EXPECT_THAT(problem(""), HasSubstr("computes nothing"));
  EXPECT_THAT(problem("{repeat = 20000, layers = [{repeat = 20000, layers = []}]}"),
              HasSubstr("limit of 20000"));
  EXPECT_THAT(error_of([] { load_list("", "version = 2\ninput = 4\n"); }), HasSubstr("Upgrade spillcast"));
}

TEST(NetworkGraph, IsSavedWholeAndCheckedWhenRead) {
  const Graph graph = load_network("resnet-18", 32).graph;
  EXPECT_TRUE(graph_from_json(Field(graph_to_json(graph), "")) == graph);
  const auto problem = [&](auto damage) {
    Graph damaged = graph;
    damage(damaged, damaged.operations[0]);
    return error_of([&] { check_graph(damaged, "saved.json"); });
  };
  EXPECT_THAT(problem([](Graph&, Operation& conv) { conv.attributes.down.size = 9; }),
              HasSubstr("'conv1' is not valid"));
  EXPECT_THAT(problem([](Graph&, Operation& conv) { conv.attributes.groups = 0; }),
              HasSubstr("does not agree"));
  EXPECT_THAT(problem([](Graph& all, Operation&) { all.tensors[all.input].image.width = 33; }),
              HasSubstr("does not fill"));
  EXPECT_THAT(problem([](Graph& all, Operation& conv) { conv.inputs = all.operations[5].outputs; }),
              HasSubstr("nothing has written"));
}

}  // namespace
}  // namespace spillcast
