// Copies a block of a convolution's patches into the layout that the packed product reads.

/// The distance between the places of one vector's lanes if it is 1 or 2 throughout, or else 0.
HWY_INLINE Count even_step(const std::int64_t* offsets) {
  const Count step = lanes > 1 ? offsets[1] - offsets[0] : 1;
  for (Count lane = 2; lane < lanes; ++lane) {
    if (offsets[lane] != offsets[0] + lane * step) return 0;
  }
  return step == 1 || (step == 2 && lanes > 1) ? step : 0;
}

HWY_INLINE auto lanes_inside(const std::int32_t* starts, std::int32_t shift, std::int32_t size) {
  const hn::RebindToSigned<Wide> integers;
  const auto at = hn::Add(hn::LoadU(integers, starts), hn::Set(integers, shift));
  return hn::RebindMask(Wide(),
                        hn::And(hn::Gt(at, hn::Set(integers, -1)), hn::Lt(at, hn::Set(integers, size))));
}

/// One tap of a run of channels.
struct TapRun {
  /// From a patch's place to this tap in the first channel.
  Count shift;
  Count channels;
  Count from_stride;
  Count to_stride;
  std::int32_t down;
  std::int32_t across;
};

/// Loads whole vectors and masks out the padding, so it reads beside the taps too.
template <int step>
HWY_INLINE void copy_tap(const float* from, hn::Mask<Wide> inside, TapRun run, float* to) {
  const Wide wide;
  for (Count channel = 0; channel < run.channels; ++channel, from += run.from_stride, to += run.to_stride) {
    Vector values = load(wide, from);
#if HWY_TARGET != HWY_SCALAR
    if constexpr (step == 2) values = hn::ConcatEven(wide, load(wide, from + lanes), values);
#endif
    prefetch(from, 2 * cache_line_bytes);
    store(wide, hn::IfThenElseZero(inside, values), to);
  }
}

HWY_INLINE void gather_tap(const Patches& patches, const PatchPlaces& places, Count column, TapRun run,
                           float* to) {
  for (Count channel = 0; channel < run.channels; ++channel)
    store(Wide(), hn::Zero(Wide()), to + channel * run.to_stride);
  for (Count lane = 0; lane < lanes; ++lane) {
    const std::int32_t y = places.tops[column + lane] + run.down;
    const std::int32_t x = places.lefts[column + lane] + run.across;
    if (y < 0 || y >= patches.down.inputs || x < 0 || x >= patches.across.inputs) continue;
    const float* from = patches.images.data + (places.offsets[column + lane] + run.shift);
    for (Count channel = 0; channel < run.channels; ++channel)
      to[channel * run.to_stride + lane] = from[channel * run.from_stride];
  }
}

inline void unfold(const Patches& patches, const PatchPlaces& places, Range rows, const Unfolded& to) {
  const Count vectors = (places.count + panel_columns - 1) / panel_columns * tile_vectors;
  Count steps[PatchPlaces::most / lanes];
  for (Count vector = 0; vector < vectors; ++vector)
    steps[vector] = even_step(&places.offsets[vector * lanes]);
  const Count taps = patches.taps();
  const Count plane = patches.image_plane();
  const Input& images = patches.images;
  const Count end = (images.rows - 1) * images.stride + images.columns;
  for (Count row = rows.begin; row < std::min(rows.end, rows.begin + taps); ++row) {
    const auto down = static_cast<std::int32_t>(row % taps / patches.across.taps * patches.down.spacing);
    const auto across = static_cast<std::int32_t>(row % taps % patches.across.taps * patches.across.spacing);
    const TapRun run{row / taps * plane + Count{down} * patches.across.inputs + across,
                     (rows.end - row + taps - 1) / taps,
                     plane,
                     taps * to.row_stride,
                     down,
                     across};
    for (Count vector = 0; vector < vectors; ++vector) {
      const Count column = vector * lanes;
      float* target = to.data + (row - rows.begin) * to.row_stride + vector / tile_vectors * to.panel_stride +
                      vector % tile_vectors * lanes;
      const Count first = places.offsets[column] + run.shift;
      if (steps[vector] == 0 || first < 0 ||
          first + (run.channels - 1) * plane + steps[vector] * lanes > end) {
        gather_tap(patches, places, column, run, target);
        continue;
      }
      const auto inside = hn::And(lanes_inside(&places.tops[column], down, patches.down.inputs),
                                  lanes_inside(&places.lefts[column], across, patches.across.inputs));
      steps[vector] == 1 ? copy_tap<1>(images.data + first, inside, run, target)
                         : copy_tap<2>(images.data + first, inside, run, target);
    }
  }
}
