#include "profiler/run_score/published_runs.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "sim/forecast/ranges.hpp"
#include "sim/model/model_shelf.hpp"

namespace spillcast {
namespace {

constexpr Bytes largest_file = 16 * mib;
constexpr std::size_t most_rows = 10'000;

std::string text_or(const Field& object, std::string_view key, const std::string& fallback) {
  const std::optional<Field> member = object.find(key);
  return member ? member->text() : fallback;
}

std::string name_in(const Field& scenario, std::string_view table, const std::string& fallback) {
  const std::optional<Field> member = scenario.find(table);
  return member ? text_or(*member, "name", fallback) : fallback;
}

std::vector<MeasuredFigure> read_figures(const Field& measured) {
  std::vector<MeasuredFigure> figures;
  for (const auto& [key, figure] : measured.members()) {
    if (figure.value().kind() == Value::Kind::null) continue;
    if (figure.number() <= 0) throw figure.error("a measured figure must be above 0", "Leave it out.");
    figures.push_back({key, figure.number()});
  }
  if (figures.empty()) throw measured.error("no figure is given", "Add one, such as \"total_s\": 12.5.");
  return figures;
}

void read_row(std::string_view text, ModelShelf& models, PublishedRun& run) {
  const std::string where = fmt::format("{}, line {}", run.file, run.line);
  const Value document = parse_json(text, where);
  const Field row(document, where);
  run.id = text_or(row, "id", "");
  run.machine = text_or(row, "machine_id", "unnamed");
  run.family = text_or(row, "family", "unnamed");
  run.grade = lower_case(text_or(row, "grade", "a"));
  run.measured = read_figures(row.at("measured"));
  const Field scenario = row.at("scenario");
  run.engine = lower_case(name_in(scenario, "engine", "plan"));
  run.model = name_in(scenario, "model", "");
  run.situation =
      situation_of(read_scenario(scenario, run.file.substr(0, run.file.rfind('/') + 1), {}), models);
  run.engine = evidence_for(run.situation->scenario).engine;
}

}  // namespace

std::vector<PublishedRun> read_published_runs(const std::vector<std::string>& paths) {
  std::vector<PublishedRun> runs;
  std::vector<std::string> texts;
  for (const std::string& path : paths) {
    const std::size_t before = runs.size();
    const std::string contents = read_text_file(path, largest_file);
    int number = 0;
    for (const std::string_view line : split(contents, '\n')) {
      ++number;
      if (trim(line).empty() || trim(line).starts_with('#')) continue;
      if (runs.size() - before == most_rows)
        throw bad_input(path, "more rows than the limit of " + format_number(most_rows), "Split the file.");
      runs.push_back({path, number});
      texts.emplace_back(line);
    }
    if (runs.size() == before) throw bad_input(path, "the file has no rows", "Add one run per line.");
  }
  ModelShelf models;
  for_each_index(runs.size(), [&](std::size_t index) {
    try {
      read_row(texts[index], models, runs[index]);
    } catch (const Error& error) {
      runs[index].problem = error.what();
    }
  });
  return runs;
}

}  // namespace spillcast
