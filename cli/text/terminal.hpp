#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillcast {

enum class Ink : std::uint8_t { plain, bold, dim, red, green, yellow, blue, magenta, cyan };

/// How text for one stream should look.
struct Terminal {
  /// Only on a terminal, and never with NO_COLOR.
  bool colour = false;
  /// The columns to fill: the window's, from 70 to 100.
  int width = 100;

  std::string paint(Ink ink, std::string_view text) const;
};

Terminal standard_output();

/// Writes to standard output at once. Throws `Error` if it is full. Once its reader has gone, as with `|
/// head`, the text is dropped.
void print(std::string_view text);

// These write to standard error, and add the line's end.
void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(std::string_view text);

/// A bar on standard error, if that is a terminal. It is wiped when it goes out of scope.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `done` runs from 0 to 1. Cheap when the picture does not change.
  void show(double done, std::string_view label);
  void clear();
  /// Whether standard error is a terminal, where it can be drawn.
  bool enabled() const { return enabled_; }

 private:
  bool enabled_;
  std::string shown_;
};

}  // namespace spillcast
