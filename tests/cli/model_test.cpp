#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

TEST(ModelCommand, DescribesACatalogueModel) {
  const Value facts = run_spillcast({"model", "Mistral-7B", "--weights", "fp32", "--json"}).json();
  EXPECT_EQ(facts.find("version")->integer(), 1);
  EXPECT_EQ(facts.find("parameters")->integer(), 7241732096);
  EXPECT_EQ(facts.find("weight_bytes")->integer(), 4 * 7241732096);
  // Keys and values of 8 heads of 128 in fp16, in 32 layers, and never more than the window of 4096.
  EXPECT_EQ(facts.find("kv_bytes_per_token")->integer(), 2 * 8 * 128 * 2 * 32);
  EXPECT_EQ(facts.find("kv_bytes_at_context")->integer(), 131072 * 4096);
  EXPECT_THAT(run_spillcast({"model", "mixtral-8x7b"}).out, HasSubstr("2 of 8 for each token"));
}

TEST(ModelCommand, CountsTheTensorsOfAnUnmodelledArchitecture) {
  REQUIRE_SHARED();
  const Outcome outcome =
      run_spillcast({"model", shared_path("models/files/tiny-phi/model.safetensors"), "--json"});
  const Value facts = outcome.json();
  EXPECT_EQ(facts.find("parameters")->integer(), 46282);
  EXPECT_EQ(facts.find("weight_bytes")->integer(), 4 * 46282);
  EXPECT_EQ(facts.find("kv_bytes_per_token")->kind(), Value::Kind::null);
  EXPECT_THAT(outcome.err, HasSubstr("'phi' is not modelled"));
}

TEST(ModelCommand, AnUnknownNameIsBadInput) {
  const Outcome outcome = run_spillcast({"model", "mixtral-8x7"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Did you mean mixtral-8x7b"));
}

TEST(ModelCommand, ListsTheCatalogue) {
  EXPECT_THAT(run_spillcast({"list", "models"}).out, HasSubstr("kimi-k2"));
  const Value list = run_spillcast({"list", "models", "--json"}).json();
  EXPECT_EQ(list.find("models")->items().at(0).find("name")->text(), "bloom-176b");
}

}  // namespace
}  // namespace spillcast
