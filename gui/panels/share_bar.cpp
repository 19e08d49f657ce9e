#include "gui/panels/share_bar.hpp"

#include <fmt/format.h>

#include <QMouseEvent>
#include <algorithm>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr std::array tiers{"gpu", "ram", "disk"};
constexpr std::array tier_labels{"GPU", "RAM", "Disk"};
constexpr double grip = 4;
constexpr int share_bar_height = 20;

}  // namespace

ShareBar::ShareBar() {
  setAccessibleName("Split of the weights");
  setToolTip("Where the weights live. Drag a divider to move them.");
  setCursor(Qt::SplitHCursor);
  setFixedHeight(share_bar_height + 18);
}

void ShareBar::show_memory(const std::vector<MemoryUse>& memory) {
  if (dragged_) return;
  std::array<double, tiers.size()> bytes{};
  has_gpu_ = false;
  for (const MemoryUse& use : memory) {
    has_gpu_ |= use.tier == tiers[0];
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
      for (const MemoryPart& part : use.parts) {
        if (use.tier == tiers[tier] && (part.name == "weights" || part.name == "experts"))
          bytes[tier] += part.bytes;
      }
    }
  }
  const double all = std::max(bytes[0] + bytes[1] + bytes[2], 1.0);
  dividers_ = {qRound(100 * bytes[0] / all), qRound(100 * (bytes[0] + bytes[1]) / all)};
  update();
}

std::array<int, 3> ShareBar::percents() const {
  return {dividers_[0], dividers_[1] - dividers_[0], 100 - dividers_[1]};
}

double ShareBar::x_of(int percent) const {
  return grip + (width() - 2 * grip) * percent / 100;
}

int ShareBar::percent_at(double x) const {
  return std::clamp(qRound((x - grip) / (width() - 2 * grip) * 100), 0, 100);
}

void ShareBar::paintEvent(QPaintEvent* /*event*/) {
  const Theme& theme = current_theme();
  Canvas canvas(this, lettering_);
  const std::array colours{theme.colour(Tint::weight), theme.pale(theme.colour(Tint::weight)),
                           theme.colour(Tint::host)};
  int start = 0;
  double key = 0;
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const int percent = percents()[tier];
    canvas.fill(x_of(start), 5, x_of(start + percent), share_bar_height - 3, colours[tier]);
    start += percent;
    if (percent == 0) continue;
    canvas.fill(key, share_bar_height + 6, key + 8, share_bar_height + 14, colours[tier]);
    key += 16 + canvas.text({key + 11, share_bar_height + 2, width() - key - 11, 16},
                            fmt::format("{} {}%", tier_labels[tier], percent), Type::small, theme.faint_text);
  }
  QPainter& painter = canvas.painter();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme.faint_text);
  painter.setBrush(QColor(theme.dark ? theme.text : theme.page));
  for (int divider = has_gpu_ ? 0 : 1; divider < 2; ++divider) {
    painter.drawRoundedRect(
        QRectF(qRound(x_of(dividers_[divider])) - grip + 0.5, 1.5, 2 * grip - 1, share_bar_height - 1), 2, 2);
  }
}

void ShareBar::mousePressEvent(QMouseEvent* event) {
  const double middle = (x_of(dividers_[0]) + x_of(dividers_[1])) / 2;
  dragged_ = has_gpu_ && event->position().x() < middle ? 0 : 1;
  mouseMoveEvent(event);
}

void ShareBar::mouseMoveEvent(QMouseEvent* event) {
  if (!dragged_) return;
  // A divider pushes the other one ahead of it.
  const int percent = percent_at(event->position().x());
  dividers_[*dragged_] = percent;
  dividers_ = {std::min(dividers_[0], percent), std::max(dividers_[1], percent)};
  update();
  std::vector<std::string> shares;
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    if (percents()[tier] > 0) shares.push_back(fmt::format("{}={}", tiers[tier], percents()[tier] / 100.0));
  }
  Q_EMIT shares_chosen("{" + join(shares, ",") + "}");
}

void ShareBar::mouseReleaseEvent(QMouseEvent* /*event*/) {
  dragged_.reset();
}

}  // namespace spillcast::gui
