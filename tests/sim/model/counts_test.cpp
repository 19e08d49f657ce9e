#include "base/files.hpp"
#include "sim/model/graph_counts.hpp"
#include "sim/model/model.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

TEST(ModelCounts, MatchTheReference) {
  REQUIRE_SHARED();
  const std::string table = read_text_file(shared_path("models/expected.csv"), mib);
  for (const std::string_view line : split(trim(table), '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    if (cells[0] == "name") continue;
    const Graph graph = load_model({{std::string(cells[0])}}, {}).graph;
    const GraphCounts counts = count_graph(graph);
    EXPECT_EQ(std::to_string(counts.parameters), cells[1]) << cells[0];
    EXPECT_EQ(std::to_string(counts.active_parameters), cells[2]) << cells[0];
    EXPECT_EQ(std::to_string(graph.blocks), cells[3]) << cells[0];
    EXPECT_EQ(std::to_string(counts.kv_bytes_per_token), cells[4]) << cells[0];
  }
}

}  // namespace
}  // namespace spillcast
