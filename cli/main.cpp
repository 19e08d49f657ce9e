#include <csignal>
#include <exception>
#include <new>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/text/terminal.hpp"

int main(int argc, char** argv) {
  using namespace spillcast;
  // A closed pipe or a file size limit becomes a failed write, so scratch files are still cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run_command_line(all_commands(), {argv + 1, argv + argc});
  } catch (const Error& error) {
    print_error(error.what());
    return static_cast<int>(error.kind());
  } catch (const std::bad_alloc&) {
    print_error("out of memory\n  Close other programs, or raise this process's memory limit.");
  } catch (const std::exception& error) {
    print_error(std::string("internal error: ") + error.what() + "\n  This is a bug in spillcast.");
  }
  return static_cast<int>(ErrorKind::failed);
}
