/* A 64-bit hash, wide enough to stand for the bytes themselves within one recording. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdint.h>

static inline uint64_t bl_hash(const void *bytes, size_t size) {
  return XXH3_64bits(bytes, size);
}

static inline uint64_t bl_hash_with(uint64_t hash, uint64_t salt) {
  return hash ^ (salt * UINT64_C(0x9e3779b97f4a7c15));
}
