// Selects the units (steps or time slices) that are traced.
#pragma once

#include <cstdint>

namespace stepscope::recording {

// Units are partitioned into aligned blocks of 2^level. Returns the traced unit of `block`, which
// is that of one of its halves, selected by a hash of the block's index. Ranks therefore trace the
// same units without communicating, even at different levels, and sampling does not alias with work
// that recurs every N units.
constexpr uint64_t SelectWindowInBlock(uint64_t block, int level) {
  for (; level > 0; --level) {
    uint64_t hash = (block * 64 + level) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    block = block * 2 + (hash >> 63);
  }
  return block;
}

// Returns the first window at or after `unit`.
constexpr uint64_t FindNextWindow(uint64_t unit, int level) {
  const uint64_t window = SelectWindowInBlock(unit >> level, level);
  return window >= unit ? window : SelectWindowInBlock((unit >> level) + 1, level);
}

}  // namespace stepscope::recording
