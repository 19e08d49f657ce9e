// The loops over one row. primitives.hpp says what each does.

inline void widen(Weights from, Count count, float* to) {
  with_elements(from, [=](const auto* elements) HWY_ATTR {
    for_lanes(count, [=](auto tag, Count i) HWY_ATTR { store(tag, load(tag, elements + i), to + i); });
  });
}

inline void narrow(const float* from, Count count, void* to, Precision precision) {
  with_elements({to, precision}, [=]<class Element>(const Element*) HWY_ATTR {
    auto* elements = static_cast<Element*>(to);
    for_lanes(count, [=](auto tag, Count i) HWY_ATTR { store(tag, load(tag, from + i), elements + i); });
  });
}

inline void add(const float* x, Weights other, Count count, float* y) {
  with_elements(other, [=](const auto* terms) HWY_ATTR {
    for_lanes(count, [=](auto tag, Count i)
                         HWY_ATTR { store(tag, hn::Add(load(tag, x + i), load(tag, terms + i)), y + i); });
  });
}

inline void multiply(const float* x, Weights other, Count count, float* y) {
  with_elements(other, [=](const auto* factors) HWY_ATTR {
    for_lanes(count, [=](auto tag, Count i)
                         HWY_ATTR { store(tag, hn::Mul(load(tag, x + i), load(tag, factors + i)), y + i); });
  });
}

inline void scale(const float* x, float factor, Count count, float* y) {
  for_lanes(count, [=](auto tag, Count i)
                       HWY_ATTR { store(tag, hn::Mul(load(tag, x + i), hn::Set(tag, factor)), y + i); });
}

/// The sum of `term(tag, index)`.
template <class Term>
HWY_INLINE float sum_over(Count count, Term term) {
  Vector sums = hn::Zero(Wide());
  Count index = 0;
  for (; index + lanes <= count; index += lanes) sums = hn::Add(sums, term(Wide(), index));
  float sum = sum_of(sums);
  for (; index < count; ++index) sum += hn::GetLane(term(Single(), index));
  return sum;
}

inline void standardize(const float* x, Count count, float epsilon, bool centered, float* y) {
  const auto value = [=](auto tag, Count i) HWY_ATTR { return load(tag, x + i); };
  const float mean = centered ? sum_over(count, value) / count : 0;
  const auto deviation = [=](auto tag, Count i)
                             HWY_ATTR { return hn::Sub(value(tag, i), hn::Set(tag, mean)); };
  const auto square = [=](auto tag, Count i)
                          HWY_ATTR { return hn::Mul(deviation(tag, i), deviation(tag, i)); };
  const float factor = 1 / std::sqrt(sum_over(count, square) / count + epsilon);
  for_lanes(count, [=](auto tag, Count i)
                       HWY_ATTR { store(tag, hn::Mul(deviation(tag, i), hn::Set(tag, factor)), y + i); });
}

/// exp(x) for x <= 0. Results under 1e-26 become 0, before they can breed subnormal numbers, which make
/// many processors a hundred times slower.
template <class Tag>
HWY_INLINE hn::Vec<Tag> decay(Tag tag, hn::Vec<Tag> x) {
  const auto negligible = hn::Lt(x, hn::Set(tag, -60.0F));
  return hn::IfThenZeroElse(negligible, hn::Exp(tag, hn::IfThenZeroElse(negligible, x)));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> sigmoid(Tag tag, hn::Vec<Tag> x) {
  const auto one = hn::Set(tag, 1.0F);
  const auto small = decay(tag, hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), small, one), hn::Add(one, small));
}

/// The standard normal distribution function, within 1e-7: Abramowitz and Stegun, formula 7.1.26.
template <class Tag>
HWY_INLINE hn::Vec<Tag> normal_share(Tag tag, hn::Vec<Tag> x) {
  const auto one = hn::Set(tag, 1.0F);
  const auto z = hn::Mul(hn::Abs(x), hn::Set(tag, 0.70710678F));
  const auto t = hn::Div(one, hn::MulAdd(z, hn::Set(tag, 0.3275911F), one));
  auto series = hn::Set(tag, 1.061405429F);
#pragma GCC unroll 4
  for (const float coefficient : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = hn::MulAdd(series, t, hn::Set(tag, coefficient));
  }
  const auto tail =
      hn::Mul(hn::Mul(series, t), hn::Mul(decay(tag, hn::Neg(hn::Mul(z, z))), hn::Set(tag, 0.5F)));
  return hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), tail, hn::Sub(one, tail));
}

template <Function function, class Tag>
HWY_INLINE hn::Vec<Tag> activation(Tag tag, hn::Vec<Tag> x) {
  if constexpr (function == Function::relu) {
    return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(tag)), x);
  } else if constexpr (function == Function::gelu) {
    return hn::Mul(x, normal_share(tag, x));
  } else if constexpr (function == Function::gelu_tanh) {
    // (1 + tanh(u)) / 2 = sigmoid(2u), where u = sqrt(2 / pi) * (x + 0.044715 x^3).
    constexpr float slope = 2 * 0.7978845608F;
    const auto factor = hn::MulAdd(hn::Mul(x, x), hn::Set(tag, slope * 0.044715F), hn::Set(tag, slope));
    return hn::Mul(x, sigmoid(tag, hn::Mul(x, factor)));
  } else {
    return hn::Mul(x, sigmoid(tag, x));
  }
}

template <Function function>
void activate_by(const float* x, Count count, float* y) {
  for_lanes(count, [=](auto tag, Count i)
                       HWY_ATTR { store(tag, activation<function>(tag, load(tag, x + i)), y + i); });
}

inline void activate(const float* x, Function function, Count count, float* y) {
  switch (function) {
    case Function::relu: return activate_by<Function::relu>(x, count, y);
    case Function::gelu: return activate_by<Function::gelu>(x, count, y);
    case Function::gelu_tanh: return activate_by<Function::gelu_tanh>(x, count, y);
    case Function::silu: return activate_by<Function::silu>(x, count, y);
  }
}

inline void turn(const float* x, Count gap, const float* cosines, const float* sines, Count count, float* y) {
  for_lanes(count, [=](auto tag, Count i) HWY_ATTR {
    const auto first = load(tag, x + i);
    const auto second = load(tag, x + gap + i);
    const auto cosine = load(tag, cosines + i);
    const auto sine = load(tag, sines + i);
    store(tag, hn::NegMulAdd(second, sine, hn::Mul(first, cosine)), y + i);
    store(tag, hn::MulAdd(first, sine, hn::Mul(second, cosine)), y + gap + i);
  });
}

inline float largest(const float* x, Count count) {
  Vector tops = hn::Set(Wide(), -HUGE_VALF);
  Count index = 0;
  for (; index + lanes <= count; index += lanes) {
    const Vector values = load(Wide(), x + index);
    tops = hn::IfThenElse(hn::Gt(values, tops), values, tops);
  }
  float top = hn::GetLane(hn::MaxOfLanes(Wide(), tops));
  for (; index < count; ++index) top = x[index] > top ? x[index] : top;
  return top;
}

inline Count find(const float* x, Count count, float value) {
  const Wide wide;
  Count index = 0;
  while (index + lanes <= count && hn::AllFalse(wide, hn::Eq(load(wide, x + index), hn::Set(wide, value)))) {
    index += lanes;
  }
  while (index < count && x[index] != value) ++index;
  return index;
}

inline float exponentiate(float* x, Count count, float shift, float factor) {
  return sum_over(count, [=](auto tag, Count i) HWY_ATTR {
    const auto power =
        decay(tag, hn::Mul(hn::Sub(load(tag, x + i), hn::Set(tag, shift)), hn::Set(tag, factor)));
    store(tag, power, x + i);
    return power;
  });
}
