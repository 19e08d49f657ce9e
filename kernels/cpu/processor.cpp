#include "kernels/cpu/processor.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {

Processor::Processor(int threads) : Processor(threads, best_primitives()) {}

Processor::Processor(int threads, const Primitives& primitives)
    : workshop_(std::make_unique<Workshop>(std::clamp(threads, 1, most_threads), primitives)) {}

Processor::~Processor() = default;

void Processor::run(const Kernel& kernel) {
  std::visit([this](const auto& arguments) { compute(arguments, *workshop_); }, kernel);
  if (workshop_->pool.cancelled()) throw Error(ErrorKind::cancelled, "", "cancelled", "");
}

void Processor::cancel() {
  workshop_->pool.cancel();
}

int Processor::threads() const {
  return workshop_->pool.threads();
}

std::string_view instruction_set() {
  return best_primitives().name;
}

void widen(Weights from, std::int64_t count, float* to) {
  best_primitives().widen(from, count, to);
}

void narrow(const float* from, std::int64_t count, void* to, Precision precision) {
  best_primitives().narrow(from, count, to, precision);
}

}  // namespace spillcast::kernels::cpu
