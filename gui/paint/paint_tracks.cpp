#include "gui/paint/paint_tracks.hpp"

#include <algorithm>
#include <cmath>

#include "gui/layout/wording.hpp"

namespace spillcast::gui {
namespace {

constexpr double narrowest_labelled_box = 30;
/// Narrower boxes touch, since gaps between them would flicker.
constexpr double narrowest_parted_box = 7;
constexpr double narrowest_numbered_stage = 20;
/// So that one short span among gaps still shows.
constexpr double lowest_column = 5;
/// Spans that fill less of a pixel than this would look far longer than they are at full height.
constexpr float thinnest_sliver = 0.12F;
constexpr float faintest_sliver = 0.35F;
/// So that one lit span among thousands still shows.
constexpr float least_lit_share = 0.3F;

/// Paints one row of a lane. A copy is pale while compute hides it, and solid and underlined while exposed.
class RowPainter {
 public:
  RowPainter(Canvas& canvas, const Theme& theme, const ViewState& view, const Frame& frame,
             const Track& track, int y)
      : canvas_(canvas),
        theme_(theme),
        trace_(view.scene().trace(track.side)),
        exposed_(frame.exposed[track.side]),
        copies_(is_copy(trace_.lane(track.index).kind)),
        dims_(view.highlight != nullptr),
        width_(view.viewport().width) {
    const int margin = track.rows > 1 ? 0 : track.row_height / 10;
    top_ = y + std::max(margin, 1);
    bottom_ = y + track.row_height - margin - (copies_ ? exposure_line : 0);
  }

  void paint(const RowDrawing& drawing) {
    for (int x = 0; x < std::ssize(drawing.columns); ++x) {
      const Column& column = drawing.columns[x];
      const float busy = column.load.busy();
      if (busy > 0) drawing.dense || busy < thinnest_sliver ? paint_bar(x, column) : paint_sliver(x, column);
    }
    for (const Box& box : drawing.boxes) paint_box(box);
  }

 private:
  void underline(double left, double right, float share) {
    canvas_.fill(left, bottom_, right, bottom_ + exposure_line, mix(theme_.page, theme_.warning, share));
  }

  float exposed_share(const Column& column) const {
    return copies_ ? std::min(column.load.exposed / column.load.busy(), 1.0F) : 1;
  }

  float lit_share(const Column& column) const {
    if (!dims_) return 1;
    return column.lit > 0 ? std::clamp(column.lit / column.load.busy(), least_lit_share, 1.0F) : 0;
  }

  /// A few spans, smoothed into the boxes around them.
  void paint_sliver(int x, const Column& column) {
    const auto& times = column.load.by_tint;
    const QRgb solid = theme_.tints[std::max_element(times.begin(), times.end()) - times.begin()];
    const float busy = std::min(column.load.busy(), 1.0F);
    const float exposed = exposed_share(column);
    const QRgb colour = mix(theme_.dimmed(solid), copy_colour(solid, exposed), lit_share(column));
    canvas_.fill(x, top_, x + 1, bottom_, mix(theme_.page, colour, std::max(busy, faintest_sliver)));
    if (copies_ && lit_share(column) > 0 && exposed > 0) underline(x, x + 1, exposed * busy);
  }

  void paint_bar(int x, const Column& column) {
    const float busy = column.load.busy();
    const float exposed = exposed_share(column);
    const float lit = lit_share(column);
    const double height = std::max<double>(std::min(busy, 1.0F) * (bottom_ - top_), lowest_column);
    double y = bottom_;
    for (std::size_t tint = 0; tint < tint_count; ++tint) {
      if (column.load.by_tint[tint] <= 0) continue;
      const QRgb colour = theme_.tints[tint];
      const double part = height * column.load.by_tint[tint] / busy;
      canvas_.fill(x, y - part * lit * exposed, x + 1, y, colour);
      if (exposed < 1) canvas_.fill(x, y - part * lit, x + 1, y - part * lit * exposed, theme_.pale(colour));
      if (lit < 1) canvas_.fill(x, y - part, x + 1, y - part * lit, theme_.dimmed(colour));
      y -= part;
    }
    if (copies_ && lit > 0 && exposed > 0) underline(x, x + 1, exposed * std::min(busy, 1.0F));
  }

  /// Spans of one colour are told apart by small steps in lightness or hue.
  QRgb colour_of(const Box& box) const {
    if (copies_) return theme_.colour(box.tint);
    const Label& label = trace_.label(box.span);
    const std::string_view kind = label.phase.empty() ? label.name : label.category;
    unsigned hash = 0;
    for (const char letter : kind.substr(0, 48)) hash = hash * 31 + static_cast<unsigned char>(letter);
    if (box.tint == Tint::host) return mix(theme_.colour(Tint::host), theme_.tints[hash % tint_count], 0.25F);
    return mix(theme_.colour(box.tint), 0xffffffff,
               static_cast<float>(hash % 4) * (theme_.dark ? 0.07F : 0.11F));
  }

  float exposure_at(double x) const { return exposed_[std::clamp(static_cast<int>(x), 0, width_ - 1)]; }

  QRgb copy_colour(QRgb solid, float exposure) const { return mix(theme_.pale(solid), solid, exposure); }

  void paint_copy(double left, double right, QRgb solid) {
    while (left < right) {
      const float exposure = exposure_at(left);
      double end = std::floor(left) + 1;
      while (end < right && exposure_at(end) == exposure) ++end;
      end = std::min(end, right);
      canvas_.fill(left, top_, end, bottom_, copy_colour(solid, exposure));
      if (exposure > 0) underline(left, end, exposure);
      left = end;
    }
  }

  std::string_view name_for(const Label& label, double room) const {
    if (!copies_ || label.phase.empty()) return label.name;
    // Most boxes are too narrow even by a rough count, which saves measuring a name that differs in each
    // layer.
    const bool fits = label.name.size() * 5.0 < room && canvas_.text_width(label.name, Type::small) < room;
    return fits ? label.name : short_name(label.name);
  }

  void paint_box(const Box& box) {
    const double left = std::round(box.left);
    const double right = std::round(box.right) - (box.right - box.left < narrowest_parted_box ? 0 : 1);
    QRgb fill = box.lit ? colour_of(box) : theme_.dimmed(colour_of(box));
    const double text_left = std::max(left, 0.0) + 4;
    const double room = std::min<double>(right, width_) - text_left - 2;
    const std::string_view name = room < narrowest_labelled_box ? "" : name_for(trace_.label(box.span), room);
    if (copies_ && box.lit) {
      paint_copy(left, right, fill);
      fill = copy_colour(fill,
                         exposure_at(text_left + std::min(room, canvas_.text_width(name, Type::small)) / 2));
    } else {
      canvas_.fill(left, top_, right, bottom_, fill);
    }
    canvas_.text({text_left, top_, room, bottom_ - top_}, name, Type::small,
                 box.lit ? theme_.ink_on(fill) : mix(fill, theme_.faint_text, 0.6F));
  }

  Canvas& canvas_;
  const Theme& theme_;
  const Trace& trace_;
  const std::vector<float>& exposed_;
  bool copies_;
  bool dims_;
  int width_;
  double top_;
  double bottom_;
};

void paint_stages(Canvas& canvas, const Theme& theme, const TrackFrame& frame, int width) {
  const double top = frame.y + 2;
  const double bottom = frame.y + frame.track->row_height - 1;
  for (const StageBox& box : frame.stages) {
    canvas.fill(std::round(box.left), top, std::round(box.right) - 1, bottom, theme.heading);
  }
  for (const StageBox& box : frame.stages) {
    QRectF room(QPointF(std::max(box.left, 0.0F), top),
                QPointF(std::min<double>(box.right - 1, width), bottom));
    if (box.right - box.left < narrowest_numbered_stage) {
      // Every fifth keeps its number, which spreads over its neighbours.
      if (!box.number.ends_with('0') && !box.number.ends_with('5')) continue;
      room.setWidth(std::min(canvas.text_width(box.number, Type::small) + 3, width - room.left()));
      canvas.fill(room.left(), top, room.right(), bottom, theme.heading);
    }
    const bool whole = room.width() > 30 && canvas.text_width(box.label, Type::small) + 6 < room.width();
    const std::string& label = whole ? box.label : box.number;
    if (canvas.text_width(label, Type::small) + 2 < room.width()) {
      canvas.text(room, label, Type::small, theme.faint_text, Align::centre);
    }
  }
}

/// A curve's scale, and its area between `base` and each column's height.
struct Chart {
  double top;
  double bottom;

  double y_of(float height) const { return std::round(bottom - height * (bottom - top)); }

  template <class ColourOf>
  void paint(Canvas& canvas, const Theme& theme, const std::vector<float>& heights, float base,
             const ColourOf& colour_of) const {
    double last_y = NAN;
    for (int x = 0, end = 1; x < std::ssize(heights); x = end++) {
      const double y = y_of(heights[x]);
      while (end < std::ssize(heights) && y_of(heights[end]) == y) ++end;
      if (!std::isnan(y)) {
        const QRgb colour = colour_of(heights[x]);
        canvas.fill(x, std::min(y, y_of(base)), end, std::max(y, y_of(base)), mix(colour, theme.page, 0.8F));
        canvas.fill(x, y - 0.5, end, y + 1, colour);
        if (!std::isnan(last_y)) canvas.fill(x, std::min(y, last_y), x + 1, std::max(y, last_y), colour);
      }
      last_y = y;
    }
  }
};

void paint_curve(Canvas& canvas, const Theme& theme, const TrackFrame& frame, int width) {
  const Chart chart{frame.y + 5.0, frame.y + frame.track->row_height - 2.0};
  const float capacity = frame.reference.value_or(1);
  chart.paint(canvas, theme, frame.heights, 0,
              [&](float height) { return height > capacity ? theme.warning : theme.faint_text; });
  if (!frame.reference) return;
  const double y = chart.y_of(capacity) - 1;
  for (int x = 0; x < width; x += 8) canvas.fill(x, y, x + 4, y + 1, theme.text);
  // The label keeps out of the curve's way.
  const bool runs_high = frame.heights[std::min(40, width - 1)] > 0.55F;
  canvas.text({6, runs_high ? chart.bottom - 14 : std::min(y + 2, chart.bottom - 14), width - 12.0, 14},
              frame.reference_label, Type::small, theme.faint_text);
}

void paint_error(Canvas& canvas, const Theme& theme, const TrackFrame& frame, int width) {
  constexpr double radius = 8;
  const Chart chart{frame.y + radius + 2, frame.y + frame.track->row_height - radius - 2};
  const float zero = *frame.reference;
  canvas.fill(0, chart.y_of(zero), width, chart.y_of(zero) + 1, theme.line);
  chart.paint(canvas, theme, frame.heights, zero,
              [&](float height) { return height >= zero ? theme.warning : theme.accent; });
  for (const CauseMark& mark : frame.causes) {
    const float height = frame.heights[std::min(static_cast<int>(mark.x), width - 1)];
    const QRectF disc(std::max(mark.x - radius, 0.0), chart.y_of(std::isnan(height) ? zero : height) - radius,
                      2 * radius, 2 * radius);
    QPainter& painter = canvas.painter();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(theme.text));
    painter.drawEllipse(disc);
    painter.restore();
    canvas.text(disc, std::to_string(mark.rank), Type::small_bold, theme.page, Align::centre);
  }
}

}  // namespace

void paint_track(Canvas& canvas, const Theme& theme, const ViewState& view, const Frame& frame,
                 const TrackFrame& track) {
  const int width = view.viewport().width;
  for (const RowFrame& row : track.rows)
    RowPainter(canvas, theme, view, frame, *track.track, row.y).paint(row.drawing);
  paint_stages(canvas, theme, track, width);
  if (track.track->kind == TrackKind::curve) paint_curve(canvas, theme, track, width);
  if (track.track->kind == TrackKind::error) paint_error(canvas, theme, track, width);
}

}  // namespace spillcast::gui
