#pragma once

#include <span>
#include <string>
#include <string_view>

namespace spillcast {

// Short names for tables, plots and windows.

struct FigureWording {
  std::string_view key;
  std::string_view label;
  std::string_view unit;
  /// Bytes in a GiB, for a size.
  double per_unit = 1;
};

/// Every figure of a prediction, speeds first.
std::span<const FigureWording> figure_wordings();
/// Throws bad input, which names `where`, for an unknown key.
const FigureWording& figure_wording(std::string_view key, const std::string& where = {});

struct BottleneckWording {
  std::string_view key;
  std::string_view label;
};

std::span<const BottleneckWording> bottleneck_wordings();
/// "RAM speed" for "ram". An unknown key stands for itself.
std::string bottleneck_name(std::string_view key);

}  // namespace spillcast
