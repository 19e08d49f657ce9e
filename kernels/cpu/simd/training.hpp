// The loops of batch norm, the backward pass and the optimizers. primitives.hpp says what each does.

inline float sum(const float* x, Count count) {
  return sum_over(count, [=](auto tag, Count i) HWY_ATTR { return load(tag, x + i); });
}

inline float sum_of_products(const float* x, float x_shift, const float* y, float y_shift, Count count) {
  return sum_over(count, [=](auto tag, Count i) HWY_ATTR {
    return hn::Mul(hn::Sub(load(tag, x + i), hn::Set(tag, x_shift)),
                   hn::Sub(load(tag, y + i), hn::Set(tag, y_shift)));
  });
}

inline void blend(const float* x, const float* other, const Blend& by, Count count, float* y) {
  for_lanes(count, [=](auto tag, Count i) HWY_ATTR {
    auto rest = hn::Set(tag, by.offset);
    if (other != nullptr) rest = hn::MulAdd(load(tag, other + i), hn::Set(tag, by.other_factor), rest);
    const auto deviation = hn::Sub(load(tag, x + i), hn::Set(tag, by.shift));
    store(tag, hn::MulAdd(deviation, hn::Set(tag, by.factor), rest), y + i);
  });
}

inline void pass_positive(const float* y, const float* dy, Count count, float* dx) {
  for_lanes(count, [=](auto tag, Count i) HWY_ATTR {
    store(tag, hn::IfThenZeroElse(hn::Le(load(tag, y + i), hn::Zero(tag)), load(tag, dy + i)), dx + i);
  });
}

inline void keep_larger(const float* x, std::int32_t first, std::int32_t step, Count count, float* values,
                        std::int32_t* places) {
  const auto keep = [=](auto tag, Count i) HWY_ATTR {
    const hn::RebindToSigned<decltype(tag)> integers;
    const auto at = hn::Add(hn::Mul(hn::Iota(integers, 0), hn::Set(integers, step)),
                            hn::Set(integers, first + static_cast<std::int32_t>(i) * step));
    const auto value = hn::GatherIndex(tag, x, at);
    const auto wins = hn::Or(hn::Gt(value, load(tag, values + i)), hn::IsNaN(value));
    store(tag, hn::IfThenElse(wins, value, load(tag, values + i)), values + i);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(integers, wins), at, hn::LoadU(integers, places + i)), integers,
               places + i);
  };
  if (count < lanes) return for_lanes(count, keep);
  // The last vector may overlap the one before: a value does not beat itself.
  for (Count i = 0; i < count; i += lanes) keep(Wide(), std::min(i, count - lanes));
}

inline void update(const Update& kernel, Range values) {
  for_lanes(values.size(), [=](auto tag, Count index) HWY_ATTR {
    const Count i = values.begin + index;
    const auto gradient = load(tag, kernel.gradient + i);
    auto change = gradient;
    if (kernel.first_moment != nullptr) {
      const auto gain = hn::Set(tag, kernel.second_moment != nullptr ? 1 - kernel.first_decay : 1.0F);
      change = hn::MulAdd(load(tag, kernel.first_moment + i), hn::Set(tag, kernel.first_decay),
                          hn::Mul(gradient, gain));
      store(tag, change, kernel.first_moment + i);
    }
    if (kernel.second_moment != nullptr) {
      const auto old = load(tag, kernel.second_moment + i);
      const auto second =
          hn::MulAdd(hn::MulSub(gradient, gradient, old), hn::Set(tag, kernel.second_gain), old);
      store(tag, second, kernel.second_moment + i);
      change = hn::Div(change, hn::MulAdd(hn::Sqrt(second), hn::Set(tag, kernel.second_correction),
                                          hn::Set(tag, kernel.epsilon)));
    }
    store(tag, hn::NegMulAdd(change, hn::Set(tag, kernel.rate), load(tag, kernel.weight + i)),
          kernel.weight + i);
  });
}
