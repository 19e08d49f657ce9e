#pragma once

#include <QRgb>
#include <array>

#include "gui/layout/tint.hpp"

namespace spillcast::gui {

/// Every colour that the program paints with. All are opaque.
struct Theme {
  bool dark = false;
  QRgb page = 0;
  QRgb panel = 0;
  QRgb heading = 0;
  QRgb line = 0;
  QRgb grid = 0;
  QRgb text = 0;
  QRgb faint_text = 0;
  QRgb accent = 0;
  /// Exposed copies, lost time and errors.
  QRgb warning = 0;
  QRgb good = 0;
  std::array<QRgb, tint_count> tints{};

  QRgb colour(Tint tint) const { return tints[static_cast<std::size_t>(tint)]; }
  /// For a copy while compute hides it.
  QRgb pale(QRgb solid) const;
  /// For a span that a highlight leaves unlit.
  QRgb dimmed(QRgb solid) const;
  /// Black or white. Where either would read, it is the one that also reads on a pale copy.
  QRgb ink_on(QRgb fill) const;
};

const Theme& light_theme();
const Theme& dark_theme();

/// From all `from` at 0 to all `to` at 1.
constexpr QRgb mix(QRgb from, QRgb to, float share) {
  const auto between = [&](int a, int b) { return a + static_cast<int>(static_cast<float>(b - a) * share); };
  return qRgb(between(qRed(from), qRed(to)), between(qGreen(from), qGreen(to)),
              between(qBlue(from), qBlue(to)));
}

}  // namespace spillcast::gui
