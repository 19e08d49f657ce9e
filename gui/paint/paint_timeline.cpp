#include "gui/paint/paint_timeline.hpp"

#include <algorithm>
#include <cmath>

#include "gui/layout/wording.hpp"
#include "gui/paint/paint_tracks.hpp"

namespace spillcast::gui {
namespace {

constexpr int text_margin = 12;

QColor translucent(QRgb colour, int alpha) {
  return {qRed(colour), qGreen(colour), qBlue(colour), alpha};
}

/// Paints from the back to the front, so that nothing needs a clip, which SVG output lacks.
class TimelinePainter {
 public:
  TimelinePainter(Canvas& canvas, const Theme& theme, const ViewState& view)
      : canvas_(canvas),
        theme_(theme),
        view_(view),
        regions_(view.regions()),
        frame_(lay_out_frame(view)),
        left_(-regions_.gutter),
        width_(view.viewport().width) {}

  void paint() {
    canvas_.fill(0, Regions::tracks_top, width_, regions_.tracks_bottom, theme_.page);
    for (const Tick& tick : frame_.ticks) {
      if (!tick.label.empty()) upright(tick.x, Regions::tracks_top, regions_.tracks_bottom, theme_.grid);
    }
    for (const TrackFrame& track : frame_.tracks) paint_track(canvas_, theme_, view_, frame_, track);
    for (const TrackFrame& track : frame_.tracks) {
      if (track.track->is_heading())
        canvas_.fill(0, track.y, width_, bottom_of(track), heading_colour(track));
    }
    paint_marks();
    canvas_.fill(left_, Regions::tracks_top, 0, regions_.tracks_bottom, theme_.panel);
    upright(-1, Regions::tracks_top, regions_.tracks_bottom, theme_.line);
    for (const TrackFrame& track : frame_.tracks)
      track.track->is_heading() ? paint_heading(track) : paint_name(track);
    canvas_.fill(left_, 0, width_, Regions::tracks_top, theme_.panel);
    paint_minimap();
    paint_ruler();
    paint_legend();
  }

 private:
  void upright(double x, double top, double bottom, QRgb colour) {
    canvas_.fill(std::floor(x), top, std::floor(x) + 1, bottom, colour);
  }
  void rule(double y, QRgb colour) { canvas_.fill(left_, y, width_, y + 1, colour); }
  static int bottom_of(const TrackFrame& frame) { return frame.y + frame.track->bottom() - frame.track->top; }
  QRgb heading_colour(const TrackFrame& frame) const {
    return frame.track->kind == TrackKind::title ? theme_.heading : theme_.panel;
  }
  /// Kept near the plot, so that it fits any painter's range.
  double x_of(double time) const { return std::clamp(view_.viewport().x_of(time), -10.0, width_ + 10.0); }

  void paint_heading(const TrackFrame& frame) {
    const Track& track = *frame.track;
    const bool is_title = track.kind == TrackKind::title;
    canvas_.fill(left_, frame.y, 0, bottom_of(frame), heading_colour(frame));
    rule(frame.y, theme_.line);
    QRectF room(left_ + text_margin, frame.y + 1, regions_.width - 2 * text_margin, track.row_height - 1);
    canvas_.text(room, track.collapsed ? "▸" : "▾", Type::body, theme_.faint_text);
    room.setLeft(room.left() + 14);
    const double taken =
        canvas_.text(room, track.name, is_title ? Type::bold : Type::small_bold, theme_.text);
    room.setLeft(std::max(room.left() + taken + text_margin, 6.0));
    if (is_title && track.side == 0 && view_.shift() != 0) {
      const std::string note = "shifted by " + format_time_change(view_.shift());
      room.setRight(room.right() - canvas_.text(room, note, Type::small_bold, theme_.accent, Align::right) -
                    text_margin);
    }
    canvas_.text(room, track.note, Type::small, theme_.faint_text);
  }

  void paint_name(const TrackFrame& frame) {
    const Track& track = *frame.track;
    if (track.kind != TrackKind::layers)
      rule(frame.y, track.kind == TrackKind::error ? theme_.line : theme_.grid);
    // A tall lane keeps its name in view.
    const double height = std::min<double>(track.rows * track.row_height, track.rows > 1 ? 36 : 200);
    const double top = std::clamp<double>(Regions::tracks_top, frame.y, bottom_of(frame) - height);
    QRectF room(left_ + text_margin, top, regions_.gutter - text_margin - 6, height);
    if (track.note.empty()) {
      canvas_.text(room, track.name, Type::small, theme_.faint_text);
    } else if (height >= 30) {
      canvas_.text(room.translated(0, -7), track.name, Type::body, theme_.text);
      canvas_.text(room.translated(0, 8), track.note, Type::small, theme_.faint_text);
    } else {
      room.setLeft(room.left() + canvas_.text(room, track.name, Type::body, theme_.text) + 6);
      // The figure alone, of "82% busy" or "peak 9.70 GiB".
      const std::size_t space = track.note.find(' ');
      const std::string figure =
          track.kind == TrackKind::curve ? track.note.substr(space + 1) : track.note.substr(0, space);
      if (canvas_.text_width(figure, Type::small) < room.width()) {
        canvas_.text(room, figure, Type::small, theme_.faint_text, Align::right);
      }
    }
  }

  static QRectF rectangle_of(const Outline& outline) {
    const double left = std::round(outline.left) - 1;
    return {left, outline.top + 1.0, std::max(std::round(outline.right) - left, 2.0),
            outline.bottom - outline.top - 2.0};
  }

  void paint_marks() {
    QPainter& painter = canvas_.painter();
    painter.save();
    if (const std::optional<TimeRange>& range = view_.selected_range()) {
      painter.fillRect(QRectF(QPointF(x_of(range->start), Regions::tracks_top),
                              QPointF(x_of(range->end), regions_.tracks_bottom)),
                       translucent(theme_.accent, 34));
      for (const double time : {range->start, range->end}) {
        upright(x_of(time), Regions::tracks_top, regions_.tracks_bottom, theme_.accent);
      }
    }
    if (view_.cursor) {
      painter.fillRect(QRectF(std::floor(x_of(*view_.cursor)), Regions::tracks_top, 1,
                              regions_.tracks_bottom - Regions::tracks_top),
                       translucent(theme_.text, 70));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    if (frame_.selected && frame_.twin)
      paint_ribbon(painter, rectangle_of(*frame_.selected), rectangle_of(*frame_.twin));
    if (frame_.selected && frame_.gate)
      paint_wait(painter, rectangle_of(*frame_.gate), rectangle_of(*frame_.selected));
    painter.setBrush(Qt::NoBrush);
    const auto outline = [&](const std::optional<Outline>& place, double thickness, Qt::PenStyle style) {
      painter.setPen(QPen(QColor(theme_.text), thickness, style, Qt::FlatCap, Qt::MiterJoin));
      if (place) painter.drawRect(rectangle_of(*place) & QRectF(-10, 0, width_ + 20, regions_.height));
    };
    outline(frame_.hovered, 1, Qt::SolidLine);
    outline(frame_.twin, 2, Qt::DashLine);
    outline(frame_.selected, 2, Qt::SolidLine);
    painter.restore();
  }

  void paint_ribbon(QPainter& painter, QRectF upper, QRectF lower) {
    if (upper.top() > lower.top()) std::swap(upper, lower);
    const std::array corners{upper.bottomLeft(), upper.bottomRight(), lower.topRight(), lower.topLeft()};
    painter.setPen(Qt::NoPen);
    painter.setBrush(translucent(theme_.text, 26));
    painter.drawConvexPolygon(corners.data(), corners.size());
    painter.setPen(translucent(theme_.text, 90));
    painter.drawLine(corners[0], corners[3]);
    painter.drawLine(corners[1], corners[2]);
  }

  void paint_wait(QPainter& painter, const QRectF& gate, const QRectF& span) {
    const QPointF from(gate.right(), gate.center().y());
    painter.setPen(QPen(QColor(theme_.text), 1.5));
    painter.setBrush(QColor(theme_.page));
    painter.drawLine(from, QPointF(span.left(), span.center().y()));
    painter.drawEllipse(from, 3, 3);
  }

  void paint_minimap() {
    constexpr double top = 4;
    constexpr double bottom = Regions::minimap_bottom - 2;
    const Viewport whole = view_.whole();
    const double from = std::floor(whole.x_of(view_.viewport().start));
    const double to = std::max(std::ceil(whole.x_of(view_.viewport().end)), from + 3);
    const double height = (bottom - top) / frame_.overview.size();
    canvas_.fill(from, top - 1, to, bottom + 1, theme_.page);
    for (int side = 0; side < std::ssize(frame_.overview); ++side) {
      const double base = top + height * (side + 1) - 1;
      const QRgb work =
          theme_.colour(view_.scene().shown(side).summary.compute_busy > 0 ? Tint::compute : Tint::host);
      for (int x = 0; x < width_; ++x) {
        const float fade = x >= from && x < to ? 0.1F : 0.6F;
        const double busy = base - frame_.overview[side][x].busy * (height - 2);
        canvas_.fill(x, busy, x + 1, base, mix(work, theme_.panel, fade));
        canvas_.fill(x, busy - frame_.overview[side][x].exposed * (height - 2), x + 1, busy,
                     mix(theme_.warning, theme_.panel, fade + 0.2F));
      }
      canvas_.text({left_ + text_margin, base + 1 - height, regions_.gutter - 20.0, height},
                   view_.scene().sides[side].caption, Type::small, theme_.faint_text);
    }
    for (const double y : {top - 2, bottom}) canvas_.fill(from, y, to, y + 1, theme_.text);
    for (const double x : {from - 1, to - 1}) canvas_.fill(x, top - 2, x + 2, bottom + 1, theme_.text);
  }

  /// A time that stands on the ruler, in place of the labels under it.
  struct Flag {
    QRectF box;
    std::string label;
    QRgb colour;
  };

  Flag flag_at(double x, const std::string& label, QRgb colour) {
    const double width = canvas_.text_width(label, Type::small) + 12;
    return {{std::max(0.0, std::min(x - width / 2, width_ - width)), Regions::minimap_bottom + 3, width, 17},
            label,
            colour};
  }

  void paint_ruler() {
    constexpr int bottom = Regions::tracks_top;
    const Viewport& viewport = view_.viewport();
    std::vector<Flag> flags;
    const std::optional<TimeRange>& range = view_.selected_range();
    if (range && range->end > viewport.start && range->start < viewport.end) {
      canvas_.fill(std::max(x_of(range->start), 0.0), bottom - 4, x_of(range->end), bottom, theme_.accent);
      flags.push_back(flag_at((x_of(range->start) + x_of(range->end)) / 2,
                              format_time(std::llround(range->end - range->start)), theme_.accent));
    }
    if (view_.cursor) {
      flags.push_back(flag_at(x_of(*view_.cursor), format_instant(*view_.cursor, viewport.length() / width_),
                              theme_.faint_text));
    }
    for (const Tick& tick : frame_.ticks) {
      upright(tick.x, bottom - (tick.label.empty() ? 4 : 18), bottom,
              mix(theme_.line, theme_.faint_text, 0.35F));
      const QRectF box(tick.x + 4, bottom - 20, canvas_.text_width(tick.label, Type::small), 15);
      const auto covers = [&](const Flag& flag) { return flag.box.intersects(box); };
      if (box.right() <= width_ && std::none_of(flags.begin(), flags.end(), covers)) {
        canvas_.text(box, tick.label, Type::small, theme_.faint_text);
      }
    }
    canvas_.text({left_ + text_margin, bottom - 20.0, regions_.gutter - 16.0, 15},
                 format_time(std::llround(viewport.length())) + " in view", Type::small, theme_.faint_text);
    for (const auto& [box, label, colour] : flags) {
      canvas_.fill(box.left(), box.top(), box.right(), box.bottom(), colour);
      canvas_.text(box, label, Type::small, theme_.page, Align::centre);
    }
  }

  void paint_legend() {
    canvas_.fill(left_, regions_.tracks_bottom, width_, regions_.height, theme_.panel);
    rule(regions_.tracks_bottom, theme_.line);
    for (const LegendEntry& entry : regions_.legend) {
      const double x = left_ + entry.x;
      const double y = regions_.tracks_bottom + 4 + entry.y;
      const QRgb colour = theme_.colour(entry.tint);
      canvas_.fill(x, y + 4, x + 14, y + 16,
                   entry.kind == LegendEntry::Kind::hidden ? theme_.pale(colour) : colour);
      if (entry.kind == LegendEntry::Kind::exposed)
        canvas_.fill(x, y + 16 - exposure_line, x + 14, y + 17, theme_.warning);
      canvas_.text({x + 19, y, width_ - x - 19, Regions::legend_line}, entry.label, Type::small, theme_.text);
    }
  }

  Canvas& canvas_;
  const Theme& theme_;
  const ViewState& view_;
  const Regions& regions_;
  Frame frame_;
  double left_;
  int width_;
};

}  // namespace

void paint_timeline(Canvas& canvas, const Theme& theme, const ViewState& view, int y) {
  canvas.set_origin(view.regions().gutter, y);
  TimelinePainter(canvas, theme, view).paint();
  canvas.set_origin(0, 0);
}

}  // namespace spillcast::gui
