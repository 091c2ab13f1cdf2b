/* Finds the value that more than half of a sequence has, in constant space (Boyer and Moore's vote). If none
 * has, it gives one of them. */
#pragma once

#include <stdint.h>

typedef struct {
  uint32_t value;
  int64_t lead;
} BlMajority;

/* One vote is {value, 1}. The result of another sequence can be added as well. */
static inline void bl_majority_add(BlMajority *majority, BlMajority votes) {
  majority->lead += votes.value == majority->value ? votes.lead : -votes.lead;
  if (majority->lead < 0)
    *majority = (BlMajority){votes.value, -majority->lead};
}
