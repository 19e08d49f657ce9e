#include "executor/cuda/device/ranges.hpp"

#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdio>

namespace spillcast::cuda {
namespace {

using Text = std::array<char, 128>;

nvtxDomainHandle_t domain() {
  static nvtxDomainHandle_t handle = nvtxDomainCreateA("spillcast");
  return handle;
}

nvtxEventAttributes_t attributes_of(const Text& text, std::int64_t payload) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = text.data();
  attributes.payloadType = NVTX_PAYLOAD_TYPE_INT64;
  attributes.payload.llValue = payload;
  return attributes;
}

}  // namespace

StepRange::StepRange(const Order& order) {
  Text text{};
  order.name.copy(text.data(), text.size() - 1);
  const nvtxEventAttributes_t attributes =
      attributes_of(text, order.record != nullptr ? order.record->step : -1);
  nvtxDomainRangePushEx(domain(), &attributes);
}

StepRange::~StepRange() {
  nvtxDomainRangePop(domain());
}

void LayerRange::enter(std::int32_t layer) {
  if (layer_ == layer) return;
  close();
  Text text{};
  std::snprintf(text.data(), text.size(), "layer %d", layer);
  const nvtxEventAttributes_t attributes = attributes_of(text, layer);
  id_ = nvtxDomainRangeStartEx(domain(), &attributes);
  layer_ = layer;
}

void LayerRange::close() {
  if (layer_) nvtxDomainRangeEnd(domain(), id_);
  layer_.reset();
}

}  // namespace spillcast::cuda
