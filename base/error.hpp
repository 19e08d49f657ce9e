#pragma once

#include <stdexcept>
#include <string>

namespace spillcast {

/// The values are the command line's exit statuses.
enum class ErrorKind { failed = 1, bad_input = 2, does_not_fit = 3, cancelled = 130 };

/// Every failure that a user can meet. `what()` reads "WHERE: CAUSE", then the fix on a line of its own.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& where, const std::string& cause, const std::string& fix)
      : std::runtime_error((where.empty() ? "" : where + ": ") + cause + (fix.empty() ? "" : "\n  " + fix)),
        kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// The rest is not installed.

/// `where` names the file and the place in it, or the flag. `fix` is a sentence.
inline Error bad_input(const std::string& where, const std::string& cause, const std::string& fix) {
  return {ErrorKind::bad_input, where, cause, fix};
}

inline Error failure(const std::string& where, const std::string& cause, const std::string& fix) {
  return {ErrorKind::failed, where, cause, fix};
}

}  // namespace spillcast
