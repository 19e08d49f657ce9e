#include "api/detail/this_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace spillcast {
namespace {

ThisGpu look_up(CudaCard card) {
  try {
    Gpu listed = find_gpu(card.sheet.name, "");
    // A laptop's chip, or a slice of a card, may bear the name of a larger one.
    if (listed.sms != card.sheet.sms) return {std::move(card)};
    listed.memory_bytes = card.sheet.memory_bytes;
    card.sheet = std::move(listed);
    return {std::move(card), true};
  } catch (const Error&) {
    return {std::move(card)};
  }
}

}  // namespace

std::optional<ThisGpu> choose_gpu(std::optional<DeviceKind> asked, std::vector<std::string>& warnings) {
  if (asked == DeviceKind::cpu || (!asked && !has_cuda_driver())) return {};
  try {
    return look_up(cuda_plugin().card());
  } catch (const Error& error) {
    if (asked) throw;
    warnings.push_back(std::string("The CPU is used, since the GPU cannot be. ") + error.what());
    return {};
  }
}

void describe_gpu(const ThisGpu& gpu, MachineSpec& machine) {
  const CudaCard& card = gpu.card;
  // A profile may have named this very card.
  if (!machine.gpu || machine.gpu->text == card.sheet.name) {
    machine.gpu = {card.sheet.name, "this machine"};
    machine.gpu_sheet = card.sheet;
    if (!machine.pcie && !card.slot.empty() && card.sheet.pcie != "nvlink-c2c")
      machine.pcie = {card.slot, "this machine"};
  }
  if (card.unified) return;
  if (card.usable_bytes == 0 || machine.budget > card.usable_bytes) {
    throw Error(
        ErrorKind::does_not_fit, "--device cuda",
        fmt::format("too little GPU memory is free: the {} has {}, which leaves {} for the budget",
                    printable(card.sheet.name), format_size(card.free_bytes), format_size(card.usable_bytes)),
        "Lower --budget, or close the programs that nvidia-smi lists.");
  }
  if (machine.budget) return;
  // Opening the device asks again, and a display's share moves a little meanwhile.
  const Bytes free = card.usable_bytes - std::min(card.usable_bytes / 8, 64 * mib);
  const Bytes described = machine.gpu_memory.value_or(
      machine.gpu_sheet ? card.sheet.memory_bytes
                        : find_gpu(machine.gpu->text, machine.gpu->where).memory_bytes);
  machine.budget = std::clamp<Bytes>(described - machine.gpu_used.value_or(0), 0, free);
}

}  // namespace spillcast
