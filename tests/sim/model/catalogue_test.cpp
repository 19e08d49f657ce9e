#include <cstdlib>

#include "base/files.hpp"
#include "sim/model/check_graph.hpp"
#include "sim/model/model_catalogue.hpp"
#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

TEST(ModelCatalogue, EntriesAndPublishedConfigsGiveTheReferenceCounts) {
  REQUIRE_SHARED();
  const std::string table = read_text_file(shared_path("models/expected.csv"), mib);
  for (const std::string_view line : split(trim(table), '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    const std::string name(cells[0]);
    if (name == "name") continue;
    SCOPED_TRACE(name);
    const Graph graph = load(name).graph;
    const GraphCounts counts = count_graph(graph);
    EXPECT_EQ(std::to_string(counts.parameters), cells[1]);
    EXPECT_EQ(std::to_string(counts.active_parameters), cells[2]);
    EXPECT_EQ(std::to_string(graph.blocks), cells[3]);
    EXPECT_EQ(std::to_string(counts.kv_bytes_per_token), cells[4]);
    const Graph published = load(shared_path("models/" + name)).graph;
    EXPECT_TRUE(graph.tensors == published.tensors && graph.operations == published.operations);
    EXPECT_EQ(graph.rotary_frequencies, published.rotary_frequencies);
  }
}

TEST(ModelCatalogue, EveryGraphIsValid) {
  for (const std::string& name : catalogue_model_names()) {
    ModelChoice choice = choose(name);
    if (!find_catalogue_model({name}).network) choice.layers = 6;
    for (const bool generating : {true, false}) {
      EXPECT_NO_THROW(check_graph(load_model(choice, {generating, generating}).graph, name));
    }
  }
}

TEST(ModelCatalogue, TakesNamesAsPublishersWriteThem) {
  const auto found = [](const char* typed) { return find_catalogue_model({typed}).name; };
  EXPECT_EQ(found("OPT-125M"), "opt-125m");
  EXPECT_EQ(found("meta-llama/Meta-Llama-3-8B-Instruct"), "llama-3-8b");
  EXPECT_EQ(found("meta-llama/Llama-2-7b-chat-hf"), "llama-2-7b");
  EXPECT_EQ(found("mistralai/Mixtral-8x7B-Instruct-v0.1"), "mixtral-8x7b");
  EXPECT_EQ(found("llama3.1_8b"), "llama-3.1-8b");
  EXPECT_EQ(load("facebook/opt-125m").name, "opt-125m");
}

TEST(ModelCatalogue, NeverGuesses) {
  EXPECT_THAT(error_loading("opt-175"), HasSubstr("Did you mean opt-175b"));
  EXPECT_THAT(error_loading("llama-27b"), HasSubstr("--model: unknown model 'llama-27b'"));
  EXPECT_THAT(error_loading("./no-such-folder/gpt2"), HasSubstr("cannot find"));
  EXPECT_THAT(error_loading("gpt2.gguf"), HasSubstr("cannot find"));
}

TEST(ModelCatalogue, AUsersFileAddsAndOverrides) {
  const TemporaryFolder folder;
  const std::string sizes =
      R"("model_type": "gpt2", "n_embd": 8, "n_head": 2, "n_layer": 3, "vocab_size": 5})";
  folder.write("models.jsonl",
               "{\"version\": 1}\r\n{\"name\": \"Mine\", " + sizes + "\r\n\r\n{\"name\":\"gpt2\"," + sizes);
  ::setenv("SPILLCAST_CATALOGUE", folder.path().c_str(), 1);
  EXPECT_EQ(load("mine").graph.blocks, 3);
  EXPECT_EQ(load("gpt2").graph.blocks, 3);
  EXPECT_THAT(catalogue_model_names(), ::testing::Contains("Mine"));
  folder.write("models.jsonl", R"({"version": 2})");
  EXPECT_THAT(error_loading("gpt2"), HasSubstr("models.jsonl, line 1"));
  ::unsetenv("SPILLCAST_CATALOGUE");
}

}  // namespace
}  // namespace spillcast
