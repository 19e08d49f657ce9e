#include "cli/text/terminal.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/files.hpp"
#include "base/names.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_escapes(int descriptor) {
  return isatty(descriptor) == 1 && environment("TERM") != "dumb";
}

Terminal terminal_of(int descriptor) {
  Terminal terminal{.colour = takes_escapes(descriptor) && environment("NO_COLOR").empty()};
  winsize window{};
  if (ioctl(descriptor, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    terminal.width = std::clamp<int>(window.ws_col, 70, terminal.width);
  }
  return terminal;
}

/// Returns 0, or the `errno` of the write that failed.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void print_labelled(Ink ink, std::string_view label, std::string_view text) {
  std::string safe;
  for (const std::string_view line : split(text, '\n')) safe += printable(line) + "\n";
  write_all(STDERR_FILENO, terminal_of(STDERR_FILENO).paint(ink, label) + " " + safe);
}

}  // namespace

std::string Terminal::paint(Ink ink, std::string_view text) const {
  constexpr auto codes = name_list("", "1", "2", "31", "32", "33", "34", "35", "36");
  if (!colour || ink == Ink::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(ink)], text);
}

Terminal standard_output() {
  return terminal_of(STDOUT_FILENO);
}

void print(std::string_view text) {
  const int error = write_all(STDOUT_FILENO, text);
  if (error == 0 || error == EPIPE) return;
  throw failure("standard output", "cannot write: " + system_message(error),
                "Free some space, or send the output elsewhere.");
}

void print_note(std::string_view text) {
  write_all(STDERR_FILENO, printable(text) + "\n");
}

void print_warning(std::string_view text) {
  print_labelled(Ink::yellow, "warning:", text);
}

void print_error(std::string_view text) {
  print_labelled(Ink::red, "error:", text);
}

ProgressBar::ProgressBar() : enabled_(takes_escapes(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  clear();
}

void ProgressBar::show(double done, std::string_view label) {
  if (!enabled_) return;
  constexpr int progress_width = 24;
  const Terminal terminal = terminal_of(STDERR_FILENO);
  const std::string line =
      fmt::format("{} {:3.0f}% {}", bar(done, progress_width, terminal), 100 * std::clamp(done, 0.0, 1.0),
                  shortened(printable(label), terminal.width - progress_width - 7));
  if (line == shown_) return;
  shown_ = line;
  write_all(STDERR_FILENO, std::string(wipe_line) + line);
}

void ProgressBar::clear() {
  if (!shown_.empty()) write_all(STDERR_FILENO, wipe_line);
  shown_.clear();
}

}  // namespace spillcast
