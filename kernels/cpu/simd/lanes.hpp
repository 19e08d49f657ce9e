// Loads and stores in each precision. Like all of this folder, it has no include guard: primitives.cpp
// includes it once per instruction set, inside that set's namespace.

namespace hn = hwy::HWY_NAMESPACE;

using Count = std::int64_t;
using Wide = hn::ScalableTag<float>;
using Single = hn::CappedTag<float, 1>;
using Vector = hn::Vec<Wide>;
using Fp16 = hwy::float16_t;
using Bf16 = hwy::bfloat16_t;

inline constexpr Count lanes = hn::MaxLanes(Wide());
inline constexpr Count cache_line_bytes = 64;
inline constexpr bool converts_fp16 = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

/// Calls `body(tag, index)` on whole vectors, and then on single lanes.
template <class Body>
HWY_INLINE void for_lanes(Count count, Body body) {
  Count index = 0;
  for (; index + lanes <= count; index += lanes) body(Wide(), index);
  for (; index < count; ++index) body(Single(), index);
}

/// Calls `body` with a pointer of the weights' element type.
template <class Body>
HWY_INLINE void with_elements(Weights weights, Body body) {
  switch (weights.precision) {
    case Precision::fp32: return body(static_cast<const float*>(weights.data));
    case Precision::fp16: return body(static_cast<const Fp16*>(weights.data));
    case Precision::bf16: return body(static_cast<const Bf16*>(weights.data));
  }
}

/// Calls `body` with `count`, which lies in 1..most, as a compile-time constant.
template <int most, class Body>
HWY_INLINE void with_constant(Count count, Body body) {
  if constexpr (most > 1) {
    if (count < most) return with_constant<most - 1>(count, body);
  }
  body(std::integral_constant<int, most>());
}

/// The address may lie past the end of the array, so it is formed as an integer.
HWY_INLINE void prefetch(const void* base, Count bytes_ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + bytes_ahead));
}

HWY_INLINE float sum_of(Vector values) {
  return hn::GetLane(hn::SumOfLanes(Wide(), values));
}

template <class Tag>
HWY_INLINE auto load_bits(Tag, const void* from) {
  const hn::Rebind<std::uint16_t, Tag> halves;
  return hn::PromoteTo(hn::RebindToUnsigned<Tag>(),
                       hn::LoadU(halves, static_cast<const std::uint16_t*>(from)));
}

template <class Tag, class Bits>
HWY_INLINE void store_bits(Tag, Bits bits, void* to) {
  const hn::Rebind<std::uint16_t, Tag> halves;
  hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<Tag>(), bits)), halves,
             static_cast<std::uint16_t*>(to));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const float* from) {
  return hn::LoadU(tag, from);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const Bf16* from) {
  return hn::BitCast(tag, hn::ShiftLeft<16>(load_bits(tag, from)));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const Fp16* from) {
  if constexpr (converts_fp16) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Fp16, Tag>(), from));
  } else {  // Highway's emulation turns infinity and NaN into finite numbers.
    const hn::RebindToUnsigned<Tag> words;
    const auto bits = load_bits(tag, from);
    const auto shifted = hn::BitCast(tag, hn::ShiftLeft<13>(hn::And(bits, hn::Set(words, 0x7fff))));
    const auto rebiased = hn::Mul(shifted, hn::Set(tag, 0x1p112F));
    const auto special = hn::IfThenElseZero(hn::Ge(rebiased, hn::Set(tag, 0x1p16F)), hn::Set(tag, HUGE_VALF));
    return hn::CopySign(hn::Or(rebiased, special), hn::BitCast(tag, hn::ShiftLeft<16>(bits)));
  }
}

template <class Tag>
HWY_INLINE void store(Tag tag, hn::Vec<Tag> values, float* to) {
  hn::StoreU(values, tag, to);
}

/// Highway's own conversion truncates.
template <class Tag>
HWY_INLINE void store(Tag tag, hn::Vec<Tag> values, Bf16* to) {
  const hn::RebindToUnsigned<Tag> words;
  const auto bits = hn::BitCast(words, values);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  const auto rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(words, 0x7fff))));
  store_bits(tag, hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)), hn::Set(words, 0x7fc0), rounded),
             to);
}

inline std::uint16_t nearest_fp16(float value) {
  const std::uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const float size = std::abs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (size >= 0x1p16F) return sign | 0x7c00;
  const int exponent = std::ilogb(std::max(size, 0x1p-14F));
  // The significand's leading one, or its carry when it rounds up, adds itself to the exponent field.
  return sign | (((exponent + 14) << 10) + std::lrint(std::scalbn(size, 10 - exponent)));
}

template <class Tag>
HWY_INLINE void store(Tag tag, hn::Vec<Tag> values, Fp16* to) {
  if constexpr (converts_fp16) {
    const hn::Rebind<Fp16, Tag> halves;
    hn::StoreU(hn::DemoteTo(halves, values), halves, to);
  } else {  // Highway's emulation truncates.
    float wide[lanes];
    hn::StoreU(values, tag, wide);
    std::transform(wide, wide + hn::Lanes(tag), reinterpret_cast<std::uint16_t*>(to), nearest_fp16);
  }
}
