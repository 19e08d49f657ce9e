#include "sim/policies/engines/llama_cpp/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include "base/bisect.hpp"

namespace spillcast::llama_cpp {
namespace {

/// The largest number from `least` to `most` that passes, or `least`.
std::int64_t largest(std::int64_t least, std::int64_t most, const std::function<bool(std::int64_t)>& passes) {
  if (least >= most || passes(most)) return std::max(least, most);
  return last_passing(least, most, passes);
}

bool have_room(const Session& session, const BuffersByDevice& buffers) {
  return session.machine.unified() || std::ranges::all_of(session.visible, [&](int gpu) {
           return buffers[gpu].total() <= session.machine.gpus[gpu].memory.usable();
         });
}

class Fitter {
 public:
  explicit Fitter(Session& session) : session_(session), graph_(session.graph) {}

  void shrink_context(const Devices& devices) {
    if (!session_.context_is_default) return;
    const std::int64_t wanted = session_.context;
    const std::int64_t least =
        std::max(session_.needed_context, ceil_div(session_.flags.fit_context, session_.slots));
    const std::int64_t found = largest(least, wanted, [&](std::int64_t context) {
      session_.context = context;
      return fits(devices);
    });
    session_.context = std::min(wanted, found);
    if (found < wanted)
      session_.assumptions.push_back(fmt::format("--fit shrinks the context to {} tokens.", found));
  }

  bool fits(const Devices& devices) const {
    const BuffersByDevice buffers = buffers_of(session_, devices);
    return std::ranges::all_of(session_.gpus, [&](int gpu) { return buffers[gpu].total() <= room(gpu); });
  }

  Devices fill() {
    const std::int64_t layers =
        largest(0, graph_.blocks + 1, [&](std::int64_t count) { return fits(without_experts(count)); });
    Devices devices = without_experts(layers);
    if (layers > graph_.blocks) {
      for (const int gpu : session_.gpus) add_experts(devices, gpu);
    }
    Bytes spilled = 0;
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      if (graph_.tensors[id].role == Role::expert && devices.tensors[id] == host)
        spilled += graph_.tensors[id].bytes;
    }
    session_.assumptions.push_back(
        fmt::format("--fit puts {} of {} layers on the GPU{} (-ngl).", layers, graph_.blocks + 1,
                    spilled > 0 ? ", and leaves " + format_size(spilled) + " of experts in RAM" : ""));
    return devices;
  }

 private:
  Bytes room(int gpu) const {
    constexpr double default_margin_mib = 1024;
    const std::vector<double>& margins = session_.flags.fit_margins_mib;
    const auto index =
        static_cast<std::size_t>(std::ranges::find(session_.gpus, gpu) - session_.gpus.begin());
    const double margin = margins.empty() ? default_margin_mib : margins[std::min(index, margins.size() - 1)];
    const Machine& machine = session_.machine;
    return (machine.unified() ? machine.ram : machine.gpus[gpu].memory).usable() -
           static_cast<Bytes>(margin * mib);
  }

  Devices without_experts(std::int64_t layers) const {
    std::vector<double> shares(session_.gpus.size());
    std::ranges::transform(session_.gpus, shares.begin(),
                           [&](int gpu) { return std::max<double>(0, room(gpu)); });
    Devices devices = place_tensors(session_, split_layers(session_, layers, shares));
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      if (graph_.tensors[id].role == Role::expert) devices.tensors[id] = host;
    }
    return devices;
  }

  /// From the GPU's first layer on, a tensor at a time.
  void add_experts(Devices& devices, int gpu) const {
    Bytes spare = room(gpu) - buffers_of(session_, devices)[gpu].total();
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      const Tensor& weight = graph_.tensors[id];
      if (weight.role != Role::expert || devices.layers[weight.layer] != gpu) continue;
      spare -= weight.bytes;
      if (spare < 0) return;
      devices.tensors[id] = gpu;
    }
  }

  Session& session_;
  const Graph& graph_;
};

}  // namespace

Devices place_model(Session& session) {
  const Flags& flags = session.flags;
  const bool by_default =
      flags.program == Program::bench ? !flags.fit_margins_mib.empty() : session.has(feature::fit_by_default);
  const bool fitting = flags.fit.value_or(by_default) && !session.gpus.empty();
  const std::int64_t layers = fitting && !flags.gpu_layers ? all_layers : gpu_layers(session);
  Devices devices = place_tensors(session, split_layers(session, layers, flags.tensor_split));
  if (!flags.gpu_layers && layers == 0 && !session.gpus.empty())
    session.assumptions.emplace_back("This build puts no layer on the GPU by default (-ngl).");
  if (!fitting) return devices;
  Fitter fitter(session);
  fitter.shrink_context(devices);
  // It changes nothing that the user has set.
  const bool may_move =
      (!flags.gpu_layers || session.build().is_ik()) && flags.overrides.empty() && flags.tensor_split.empty();
  return may_move && !fitter.fits(devices) ? fitter.fill() : devices;
}

bool fits_gpus(const Session& session, const Devices& devices) {
  return have_room(session, buffers_of(session, devices));
}

std::int64_t longest_context(Session& session, const Devices& devices, std::int64_t limit) {
  const Machine& machine = session.machine;
  const std::int64_t present = session.context;
  const std::int64_t steps = largest(0, ceil_div(limit, 256), [&](std::int64_t count) {
    session.context = 256 * count;
    const BuffersByDevice buffers = buffers_of(session, devices);
    // Mapped weights give way.
    Bytes in_ram = buffers[host].total() - (session.flags.mmap ? buffers[host].model : 0);
    if (machine.unified()) in_ram += buffers[0].total();
    return in_ram <= machine.ram.usable() && have_room(session, buffers);
  });
  session.context = present;
  return std::min(limit, 256 * steps);
}

}  // namespace spillcast::llama_cpp
