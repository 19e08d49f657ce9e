#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/model/families/parts.hpp"

namespace spillcast::families {
namespace {

/// transformers 5 keeps in `rope_parameters` what earlier versions spread over the whole configuration.
std::optional<Field> rope_table(const Config& config) {
  return config.find({"rope_scaling", "rope_parameters"});
}

double rope_setting(const Config& config, Config::Keys keys, double fallback) {
  if (const std::optional<Field> table = rope_table(config)) {
    if (const std::optional<Field> found = table->find(*keys.begin())) return positive_number(*found);
  }
  return config.number(keys, fallback);
}

/// Llama 3 slows the pairs that turn few times within the trained context, and blends those in between.
void scale_as_llama3(std::vector<double>& frequencies, const Field& table) {
  const double factor = positive_number(table.at("factor"));
  const double few_turns = positive_number(table.at("low_freq_factor"));
  const double many_turns = positive_number(table.at("high_freq_factor"));
  const double trained = positive_number(table.at("original_max_position_embeddings"));
  for (double& frequency : frequencies) {
    const double turns = trained * frequency / (2 * std::numbers::pi);
    if (turns >= many_turns) continue;
    const double kept = turns <= few_turns ? 0 : (turns - few_turns) / (many_turns - few_turns);
    frequency *= kept + (1 - kept) / factor;
  }
}

void apply_scaling(Architecture& model, std::vector<double>& frequencies, const Field& table) {
  std::optional<Field> type = table.find("rope_type");
  if (!type) type = table.find("type");
  if (!type || type->text() == "default") return;
  if (type->text() == "llama3") {
    scale_as_llama3(frequencies, table);
  } else if (type->text() == "linear") {
    const double factor = positive_number(table.at("factor"));
    for (double& frequency : frequencies) frequency /= factor;
  } else {
    model.not_executable = "rope scaling of type " + in_quotes(type->text());
  }
}

}  // namespace

double rotary_share(const Config& config, double fallback) {
  return std::min(1.0, rope_setting(config, {"partial_rotary_factor", "rotary_pct"}, fallback));
}

void use_rotary(Architecture& model, const Config& config, std::int64_t columns, double default_theta) {
  if (columns < 2 || columns % 2 != 0 || columns > model.attention.head_columns) {
    throw config.error(fmt::format("rotary positions cannot turn {} of a head's {} columns", columns,
                                   model.attention.head_columns),
                       "They turn in pairs: correct the size of a head.");
  }
  const double theta = rope_setting(config, {"rope_theta", "rotary_emb_base"}, default_theta);
  std::vector<double> frequencies;
  for (std::int64_t column = 0; column < columns; column += 2) {
    frequencies.push_back(std::pow(theta, -static_cast<double>(column) / columns));
  }
  if (const std::optional<Field> table = rope_table(config)) apply_scaling(model, frequencies, *table);
  model.attention.rotary_columns = columns;
  model.rotary_frequencies.assign(frequencies.begin(), frequencies.end());
}

}  // namespace spillcast::families
