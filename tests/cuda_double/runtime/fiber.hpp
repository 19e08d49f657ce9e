#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace spillcast::cuda_double {

/// A function on a stack of its own, which is kept for reuse. It tells AddressSanitizer of every switch,
/// which Boost's own `fiber` does only in a slower build of Boost.
class Fiber {
 public:
  /// `body` never returns.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the body until it suspends.
  void resume();
  /// Called by the body.
  void suspend();
  /// The next `resume` starts the body anew. Nothing on the stack is destroyed.
  void restart();

 private:
  static void enter(boost::context::detail::transfer_t transfer);

  void (*body_)();
  void* stack_;
  boost::context::detail::fcontext_t other_side_ = nullptr;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
};

}  // namespace spillcast::cuda_double
