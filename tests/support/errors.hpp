#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace spillcast {

using ::testing::HasSubstr;

/// The message of the error that `action` must throw.
template <class Action>
std::string error_of(Action action, ErrorKind kind = ErrorKind::bad_input) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "no error was thrown";
  return "";
}

}  // namespace spillcast
