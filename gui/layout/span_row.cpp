#include "gui/layout/span_row.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace spillcast::gui {
namespace {

constexpr std::size_t spans_per_fold = 16;
constexpr std::size_t folds_per_fold = 4;
constexpr double widest_fold = 2;
constexpr std::int64_t dense_spans_per_column = 4;
/// A span with no duration still has to leave a mark.
constexpr float least_weight = 1e-3F;

template <class Item>
using SmallestFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

}  // namespace

float Load::busy() const {
  return std::accumulate(by_tint.begin(), by_tint.end(), 0.0F);
}

void Load::add(const Load& other, float weight) {
  for (std::size_t tint = 0; tint < tint_count; ++tint) by_tint[tint] += other.by_tint[tint] * weight;
  exposed += other.exposed * weight;
}

SpanRow::SpanRow(const Trace& trace, std::vector<SpanId> spans, const Coverage& exposed)
    : trace_(&trace), spans_(std::move(spans)), looks_(spans_.size()) {
  std::vector<Fold> level(ceil_div(spans_.size(), spans_per_fold));
  Coverage::Cursor cursor(exposed);
  for (std::size_t index = 0; index < spans_.size(); ++index) {
    const SpanId span = spans_[index];
    const Interval time{trace.start(span), trace.end(span)};
    const float stalled = is_copy(trace.kind_of(span)) ? cursor.within(time) : 0;
    looks_[index] = {tint_of(trace, span), static_cast<std::uint8_t>(stalled / weight_of(index) * 255)};
    Fold& fold = level[index / spans_per_fold];
    fold.extent = {index % spans_per_fold == 0 ? time.start : fold.extent.start, time.end};
    fold.load.by_tint[static_cast<std::size_t>(looks_[index].tint)] += weight_of(index);
    fold.load.exposed += stalled;
  }
  levels_.push_back(std::move(level));
  while (levels_.back().size() > 1) {
    const std::vector<Fold>& below = levels_.back();
    std::vector<Fold> above(ceil_div(below.size(), folds_per_fold));
    for (std::size_t index = 0; index < below.size(); ++index) {
      Fold& fold = above[index / folds_per_fold];
      const Interval time = below[index].extent;
      fold.extent = {index % folds_per_fold == 0 ? time.start : fold.extent.start, time.end};
      fold.load.add(below[index].load, 1);
    }
    levels_.push_back(std::move(above));
  }
}

float SpanRow::weight_of(std::size_t index) const {
  return std::max(static_cast<float>(trace_->duration(spans_[index])), least_weight);
}

FoldLight SpanRow::light(const std::vector<bool>& lit) const {
  FoldLight light;
  for (const std::vector<Fold>& level : levels_) light.emplace_back(level.size());
  for (std::size_t index = 0; index < spans_.size(); ++index) {
    if (lit[spans_[index]]) light[0][index / spans_per_fold] += weight_of(index);
  }
  for (std::size_t level = 1; level < light.size(); ++level) {
    for (std::size_t index = 0; index < light[level - 1].size(); ++index) {
      light[level][index / folds_per_fold] += light[level - 1][index];
    }
  }
  return light;
}

class SpanRow::Drawer {
 public:
  Drawer(const SpanRow& row, const Projection& projection, RowLight light, double box_width)
      : row_(row), projection_(projection), light_(light), box_width_(box_width) {}

  RowDrawing draw() && {
    visit(row_.levels_.size() - 1, 0);
    const auto is_busy = [](const Column& column) { return column.load.busy() > 0; };
    drawing_.dense = folded_ > dense_spans_per_column *
                                   std::count_if(drawing_.columns.begin(), drawing_.columns.end(), is_busy);
    return std::move(drawing_);
  }

 private:
  bool out_of_view(double left, double right) const { return right < 0 || left > projection_.width(); }

  void visit(std::size_t level, std::size_t index) {
    const Fold& fold = row_.levels_[level][index];
    const double left = projection_.x_of(fold.extent.start);
    const double right = projection_.x_of(fold.extent.end);
    if (out_of_view(left, right)) return;
    if (right - left <= widest_fold) {
      folded_ += spans_per_fold;
      const float lit = light_.folds == nullptr ? 0 : (*light_.folds)[level][index];
      spread(left, right, [&](Column& column, float weight) {
        column.load.add(fold.load, weight);
        column.lit += lit * weight;
      });
    } else if (level == 0) {
      const std::size_t end = std::min((index + 1) * spans_per_fold, row_.spans_.size());
      for (std::size_t span = index * spans_per_fold; span < end; ++span) add_span(span);
    } else {
      const std::size_t end = std::min((index + 1) * folds_per_fold, row_.levels_[level - 1].size());
      for (std::size_t child = index * folds_per_fold; child < end; ++child) visit(level - 1, child);
    }
  }

  void add_span(std::size_t index) {
    const SpanId span = row_.spans_[index];
    const double left = projection_.x_of(row_.trace_->start(span));
    const double right = projection_.x_of(row_.trace_->end(span));
    if (out_of_view(left, right)) return;
    const Look look = row_.looks_[index];
    const bool lit = light_.spans == nullptr || (*light_.spans)[span];
    if (right - left >= box_width_) {
      drawing_.boxes.push_back({static_cast<float>(std::max(left, -2.0)),
                                static_cast<float>(std::min(right, projection_.width() + 2.0)), span,
                                look.tint, lit});
      return;
    }
    ++folded_;
    const float time = row_.weight_of(index);
    spread(left, right, [&](Column& column, float weight) {
      column.load.by_tint[static_cast<std::size_t>(look.tint)] += time * weight;
      column.load.exposed += time * weight * look.exposed * (1.0F / 255);
      if (lit) column.lit += time * weight;
    });
  }

  /// Calls `add` for each column in the stretch, with what turns nanoseconds into that column's part of them.
  template <class Add>
  void spread(double left, double right, const Add& add) {
    if (drawing_.columns.empty()) drawing_.columns.resize(projection_.width());
    const double last_x = projection_.width() - 1;
    const int first = static_cast<int>(std::clamp(left, 0.0, last_x));
    const int last = static_cast<int>(std::clamp(right, 0.0, last_x));
    if (right <= left || (first == last && left >= first && right <= last + 1)) {
      return add(drawing_.columns[first], projection_.pixels_per_ns());
    }
    const double scale = projection_.pixels_per_ns() / (right - left);
    for (int x = first; x <= last; ++x) {
      add(drawing_.columns[x], (std::min<double>(right, x + 1) - std::max<double>(left, x)) * scale);
    }
  }

  const SpanRow& row_;
  const Projection& projection_;
  RowLight light_;
  double box_width_;
  RowDrawing drawing_;
  /// At least this many spans have gone into columns.
  std::int64_t folded_ = 0;
};

RowDrawing SpanRow::draw(const Projection& projection, RowLight light, double box_width) const {
  return Drawer(*this, projection, light, box_width).draw();
}

SpanId SpanRow::span_near(Nanoseconds time, Nanoseconds reach) const {
  const auto next = std::partition_point(spans_.begin(), spans_.end(),
                                         [&](SpanId span) { return trace_->end(span) < time; });
  SpanId nearest = no_span;
  if (next != spans_.end() && trace_->start(*next) - time <= reach) {
    nearest = *next;
    reach = trace_->start(*next) - time - 1;
  }
  return next != spans_.begin() && time - trace_->end(next[-1]) <= reach ? next[-1] : nearest;
}

SpanId SpanRow::neighbour(SpanId span, int steps) const {
  const Nanoseconds start = trace_->start(span);
  auto place = std::partition_point(spans_.begin(), spans_.end(),
                                    [&](SpanId id) { return trace_->start(id) < start; });
  for (; place != spans_.end() && trace_->start(*place) == start; ++place) {
    const std::ptrdiff_t index = place - spans_.begin() + steps;
    if (*place == span && index >= 0 && index < std::ssize(spans_)) return spans_[index];
  }
  return no_span;
}

std::vector<std::vector<SpanId>> stack_spans(const Trace& trace, std::span<const SpanId> spans) {
  std::vector<std::vector<SpanId>> rows;
  SmallestFirst<std::pair<Nanoseconds, std::size_t>> busy_until;
  SmallestFirst<std::size_t> free_rows;
  for (const SpanId span : spans) {
    for (; !busy_until.empty() && busy_until.top().first <= trace.start(span); busy_until.pop()) {
      free_rows.push(busy_until.top().second);
    }
    if (free_rows.empty()) {
      free_rows.push(rows.size());
      rows.emplace_back();
    }
    rows[free_rows.top()].push_back(span);
    busy_until.emplace(trace.end(span), free_rows.top());
    free_rows.pop();
  }
  for (std::vector<SpanId>& row : rows) row.shrink_to_fit();
  return rows;
}

}  // namespace spillcast::gui
