#include "tests/cuda_double/runtime/fiber.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace spillcast::cuda_double {
namespace {

constexpr std::size_t stack_bytes = 132 << 10;

#ifdef __SANITIZE_ADDRESS__
constexpr auto start_switch = __sanitizer_start_switch_fiber;
constexpr auto finish_switch = __sanitizer_finish_switch_fiber;
#else
void start_switch(void** /*saved*/, const void* /*stack*/, std::size_t /*bytes*/) {}
void finish_switch(void* /*saved*/, const void** /*stack*/, std::size_t* /*bytes*/) {}
#endif

}  // namespace

using boost::context::detail::jump_fcontext;

Fiber::Fiber(void (*body)())
    : body_(body),
      stack_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
  restart();
}

Fiber::~Fiber() {
  ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes);
  munmap(stack_, stack_bytes);
}

void Fiber::restart() {
  ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes);
  // Stacks that all began at the same offset in a page would fight over the same cache sets.
  const std::size_t bytes = stack_bytes - reinterpret_cast<std::uintptr_t>(stack_) / 4096 % 16 * 256;
  other_side_ = boost::context::detail::make_fcontext(static_cast<char*>(stack_) + bytes, bytes, enter);
}

void Fiber::enter(boost::context::detail::transfer_t transfer) {
  Fiber& fiber = *static_cast<Fiber*>(transfer.data);
  finish_switch(nullptr, &fiber.caller_stack_, &fiber.caller_stack_bytes_);
  fiber.other_side_ = transfer.fctx;
  fiber.body_();
}

void Fiber::resume() {
  void* saved = nullptr;
  start_switch(&saved, stack_, stack_bytes);
  other_side_ = jump_fcontext(other_side_, this).fctx;
  finish_switch(saved, nullptr, nullptr);
}

void Fiber::suspend() {
  void* saved = nullptr;
  start_switch(&saved, caller_stack_, caller_stack_bytes_);
  other_side_ = jump_fcontext(other_side_, nullptr).fctx;
  finish_switch(saved, &caller_stack_, &caller_stack_bytes_);
}

}  // namespace spillcast::cuda_double
