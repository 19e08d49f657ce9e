#include "sim/model/hub_cache.hpp"

#include <cstdlib>
#include <filesystem>

#include "sim/model/model.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

class HubCache : public ::testing::Test {
 protected:
  void SetUp() override { setenv("HF_HUB_CACHE", cache.path().c_str(), 1); }
  void TearDown() override { unsetenv("HF_HUB_CACHE"); }

  std::string add(const std::string& file, std::string_view bytes = "") const {
    const std::string path = "models--Acme--Tiny/" + file;
    std::filesystem::create_directories(std::filesystem::path(cache.path(path)).parent_path());
    return cache.write(path, bytes);
  }
  static std::string found(const std::string& name) {
    return find_in_hub_cache({name, "--model"}).value_or("nothing");
  }

  TemporaryFolder cache;
};

TEST_F(HubCache, AnIdNamesTheMainBranchsConfiguration) {
  EXPECT_THAT(error_of([] {
                load_model({.name = TypedName{"acme/tiny", "--model"}}, {});
              }),
              HasSubstr("hf download acme/tiny config.json"));
  add("snapshots/old/config.json", "{}");
  add("refs/main", "new\n");
  add("snapshots/new/config.json",
      R"({"model_type":"gpt2","n_embd":8,"n_head":2,"n_layer":3,"n_positions":4,"vocab_size":16})");
  const Model model = load_model({.name = TypedName{"acme/tiny", "--model"}}, {});
  EXPECT_EQ(model.name, "Tiny");
  EXPECT_EQ(model.graph.blocks, 3);
}

TEST_F(HubCache, WeightsAreUsedOnlyOnceAllAreThere) {
  const std::string config = add("snapshots/a/config.json");
  add("snapshots/a/consolidated.safetensors");
  add("snapshots/a/model-00001-of-00002.safetensors");
  EXPECT_EQ(found("Acme/Tiny"), config);
  add("snapshots/a/model-00002-of-00002.safetensors");
  EXPECT_EQ(found("Acme/Tiny") + "/config.json", config);
}

TEST_F(HubCache, ATypeChoosesAmongGgufFiles) {
  add("snapshots/a/tiny-BF16.gguf");
  add("snapshots/a/mmproj-F16.gguf");
  add("snapshots/a/Q4_K_M/tiny-Q4_K_M-00002-of-00002.gguf");
  const std::string first = add("snapshots/a/Q4_K_M/tiny-Q4_K_M-00001-of-00002.gguf");
  EXPECT_EQ(found("Acme/Tiny:q4_k_m"), first);
  EXPECT_EQ(found("Acme/Tiny:F16"), "nothing");
  EXPECT_EQ(found("Acme/Tiny:Q4_K"), "nothing");
}

}  // namespace
}  // namespace spillcast
