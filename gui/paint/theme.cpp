#include "gui/paint/theme.hpp"

namespace spillcast::gui {

// The tints start from Okabe and Ito's palette for colour-blind readers, and differ in lightness as well as
// hue.

const Theme& light_theme() {
  static constexpr Theme theme{.dark = false,
                               .page = 0xffffffff,
                               .panel = 0xfff6f7f9,
                               .heading = 0xffeceff3,
                               .line = 0xffd8dce3,
                               .grid = 0xffeef0f4,
                               .text = 0xff1c2330,
                               .faint_text = 0xff5d6878,
                               .accent = 0xff0b66c3,
                               .warning = 0xffcf4a0c,
                               .good = 0xff007a5a,
                               .tints = {0xff2b83d8, 0xff7fd0f5, 0xffe69f00, 0xffb9569a, 0xffeadd3c,
                                         0xff7a1f4d, 0xff40330a, 0xff3b2a85, 0xff35b896, 0xffaab3c2}};
  return theme;
}

const Theme& dark_theme() {
  static constexpr Theme theme{.dark = true,
                               .page = 0xff14171d,
                               .panel = 0xff1b1f27,
                               .heading = 0xff252b36,
                               .line = 0xff343b48,
                               .grid = 0xff20252e,
                               .text = 0xffe6e9ef,
                               .faint_text = 0xff9aa5b6,
                               .accent = 0xff5aaeff,
                               .warning = 0xffff7a45,
                               .good = 0xff3fd0a4,
                               .tints = {0xff2f7fd6, 0xff9fdcff, 0xffe6a520, 0xffd68bb6, 0xfff5ee7a,
                                         0xffa01048, 0xff8f7420, 0xff6a50c8, 0xff2db893, 0xff566175}};
  return theme;
}

QRgb Theme::pale(QRgb solid) const {
  return mix(solid, page, dark ? 0.58F : 0.64F);
}

QRgb Theme::dimmed(QRgb solid) const {
  return mix(mix(solid, faint_text, 0.7F), page, 0.84F);
}

QRgb Theme::ink_on(QRgb fill) const {
  return qRed(fill) * 0.30 + qGreen(fill) * 0.59 + qBlue(fill) * 0.11 > (dark ? 135 : 100) ? 0xff0c1016
                                                                                           : 0xffffffff;
}

}  // namespace spillcast::gui
