#include "sim/forecast/scale_rate.hpp"

namespace spillcast {
namespace {

void scale(std::initializer_list<double*> rates, double factor) {
  for (double* rate : rates) *rate *= factor;
}

void scale_card(Accelerator& card, Resource resource, double factor) {
  Gpu& gpu = card.gpu;
  Link& link = card.link;
  if (resource == Resource::gpu_memory || (resource == Resource::ram && link.unified)) {
    gpu.memory_bytes_per_s *= factor;
  } else if (resource == Resource::gpu_compute) {
    scale({&gpu.boost_clock_hz, &gpu.fp32_flops, &gpu.fp16_flops, &gpu.fp16_acc16_flops, &gpu.tf32_flops,
           &gpu.int8_ops},
          factor);
  } else if (resource == Resource::link) {
    scale({&link.h2d_bytes_per_s, &link.d2h_bytes_per_s, &link.zero_copy_bytes_per_s, &card.peer_bytes_per_s},
          factor);
  }
}

}  // namespace

void scale_rate(Machine& machine, Resource resource, double factor) {
  for (Accelerator& card : machine.gpus) scale_card(card, resource, factor);
  Cpu& cpu = machine.cpu;
  if (resource == Resource::ram || (resource == Resource::gpu_memory && machine.unified())) {
    scale({&machine.ram_bytes_per_s, &cpu.read_bytes_per_s, &cpu.fabric_bytes_per_s, &cpu.channel_bytes_per_s,
           &cpu.memcpy_bytes_per_s},
          factor);
  }
  if (resource == Resource::cpu_compute) cpu.clock_hz *= factor;
  if (resource == Resource::disk)
    scale({&machine.disk.read_bytes_per_s, &machine.disk.write_bytes_per_s}, factor);
  if (resource == Resource::network) machine.network_bytes_per_s *= factor;
}

}  // namespace spillcast
