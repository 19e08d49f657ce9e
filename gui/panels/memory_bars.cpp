#include "gui/panels/memory_bars.hpp"

#include <algorithm>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr int title_height = 24;
constexpr int bar_height = 12;
constexpr int key_height = 16;
constexpr int keys_per_line = 2;

int height_of(const MemoryUse& use) {
  return title_height + bar_height + 4 + key_height * ceil_div(use.parts.size(), keys_per_line);
}

std::string amount_of(const MemoryUse& use) {
  return format_size(use.used) + (use.capacity ? " of " + format_size(*use.capacity) : "");
}

QRgb colour_of(const MemoryPart& part, const Theme& theme) {
  constexpr auto roles = names_of(Role{});
  const auto* role = std::find(roles.begin(), roles.end(), part.name);
  if (role != roles.end()) return theme.tints[role - roles.begin()];
  if (part.name == "buffers") return theme.pale(theme.colour(Tint::weight));
  return part.name == "runtime" ? theme.faint_text : theme.colour(Tint::host);
}

void paint_use(Canvas& canvas, const MemoryUse& use, double y, double width) {
  const Theme& theme = current_theme();
  const bool overfull = use.capacity && use.used > *use.capacity;
  const QRectF title(0, y + 4, width, title_height - 4);
  canvas.text(title, use.label, Type::bold, theme.text);
  canvas.text(title, amount_of(use), overfull ? Type::bold : Type::body,
              overfull ? theme.warning : theme.text, Align::right);
  const double top = y + title_height;
  const double scale =
      width / std::max<double>({1, static_cast<double>(use.used), 1.0 * use.capacity.value_or(0)});
  canvas.fill(0, top, width, top + bar_height, mix(theme.line, theme.panel, 0.3F));
  double x = 0;
  for (int index = 0; index < std::ssize(use.parts); ++index) {
    const MemoryPart& part = use.parts[index];
    canvas.fill(x, top, x + part.bytes * scale, top + bar_height, colour_of(part, theme));
    x += part.bytes * scale;
    const int line = index / keys_per_line;
    const QPointF key(index % keys_per_line * width / keys_per_line,
                      top + bar_height + 4 + line * key_height);
    canvas.fill(key.x(), key.y() + 4, key.x() + 8, key.y() + 12, colour_of(part, theme));
    canvas.text({key.x() + 11, key.y(), width / keys_per_line - 12, key_height},
                format_size(part.bytes) + " " + part.name, Type::small, theme.faint_text);
  }
  if (!overfull) return;
  const double limit = *use.capacity * scale;
  canvas.fill(limit - 1, top - 3, limit + 1, top + bar_height + 3, theme.warning);
  canvas.fill(limit, top + bar_height, width, top + bar_height + 3, theme.warning);
}

}  // namespace

void MemoryBars::show_memory(std::vector<MemoryUse> memory) {
  memory_ = std::move(memory);
  std::erase_if(memory_, [](const MemoryUse& use) { return use.used == 0; });
  int total_height = 0;
  std::vector<std::string> lines;
  for (MemoryUse& use : memory_) {
    std::erase_if(use.parts, [](const MemoryPart& part) { return part.bytes == 0; });
    total_height += height_of(use);
    lines.push_back(use.label + ": " + amount_of(use));
  }
  setFixedHeight(total_height);
  setAccessibleDescription(qt_text(join(lines, "\n")));
  update();
}

void MemoryBars::paintEvent(QPaintEvent* /*event*/) {
  Canvas canvas(this, lettering_);
  int y = 0;
  for (const MemoryUse& use : memory_) {
    paint_use(canvas, use, y, width());
    y += height_of(use);
  }
}

}  // namespace spillcast::gui
