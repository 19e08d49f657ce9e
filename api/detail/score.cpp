#include "api/detail/score.hpp"

namespace spillcast {

std::vector<Score> scores_of(const std::map<std::string, std::vector<GroupedError>>& sets) {
  std::vector<Score> scores;
  for (const auto& [name, errors] : sets) {
    const ErrorSummary summary = summarise_errors(errors);
    scores.push_back({name, errors.size(), summary.median, summary.row_median, summary.p90});
  }
  return scores;
}

void add_figures(const Score& score, Value& object) {
  object.set("median_error", score.median_error).set("row_median_error", score.row_median_error);
  object.set("p90_error", score.p90_error).set("rows_scored", score.rows);
}

Value to_value(const std::vector<Score>& scores) {
  Value all = Value::object();
  for (const Score& score : scores) {
    Value figures = Value::object();
    add_figures(score, figures);
    all.append(score.name, std::move(figures));
  }
  return all;
}

}  // namespace spillcast
