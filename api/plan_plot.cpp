#include "api/detail/plot_points.hpp"
#include "api/plots.hpp"

namespace spillcast {

Drawing draw(const PlanResult& result, const Drawing::Style& style) {
  const Prediction& best = result.best.prediction;
  const Figure* tokens = best.figure("tokens_per_s");
  const FigureWording& figure = figure_wording(
      !best.fits || (tokens != nullptr && tokens->value > 0) ? "tokens_per_s" : "samples_per_s");
  Chart chart = chart_of_predictions(best.fits ? "The best plan of each kind" : "No plan fits", best.subject);
  chart.x.title = axis_title(figure);
  std::vector<ChartPoint> points;
  std::vector<std::string> names;
  for (std::int64_t rank = 0; rank <= std::ssize(result.alternatives); ++rank) {
    const PlanChoice& choice = rank == 0 ? result.best : result.alternatives[rank - 1];
    names.push_back(best.fits ? std::to_string(rank + 1) + ". " + choice.kind : "The nearest miss");
    points.push_back(chart_point(choice.prediction, figure, names.back(), rank));
  }
  set_bars(chart, std::move(points), names);
  return draw(chart, style);
}

}  // namespace spillcast
