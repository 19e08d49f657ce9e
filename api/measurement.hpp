#pragma once

#include <string>
#include <vector>

namespace spillcast {

/// A figure of docs/scenario.md that the user measured, in the unit that its key names.
struct UserFigure {
  std::string key;
  double value = 0;
};

/// A way in which the real machine could differ from its description.
struct LikelyCause {
  /// "link", "ram_channels", "swapping", "power_limit"...
  std::string name;
  std::string description;
  /// How to find out.
  std::string check;
  /// The figure, simulated with that difference.
  double predicted = 0;
};

struct MeasuredVerdict {
  std::string key;
  double measured = 0;
  /// Whether it lies inside the predicted range.
  bool normal = false;
  std::string sentence;
  /// The likeliest first.
  std::vector<LikelyCause> causes;
};

// The rest is not installed.

/// Splits "decode_tokens_per_s=12.3". A time or a size may have a unit. Throws bad input.
UserFigure parse_measurement(const std::string& assignment);

/// "12.3 tokens/s", "4.10 s" or "22.5 GiB", as `key` asks.
std::string figure_text(const std::string& key, double value);

}  // namespace spillcast
