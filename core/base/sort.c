#include "core/base/sort.h"

#include "core/base/span.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 256 };

static int compare_numbers(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* A radix sort, of each number's distance from the least. */
void bl_sort_numbers(GArray *numbers) {
  guint count = numbers->len;
  if (count < FEW) {
    g_array_sort(numbers, compare_numbers);
    return;
  }
  uint64_t *from = (uint64_t *)numbers->data;
  g_autofree uint64_t *spare = g_new(uint64_t, count);
  uint64_t *to = spare;
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (guint i = 0; i < count; i++) {
    least = MIN(least, (int64_t)from[i]);
    greatest = MAX(greatest, (int64_t)from[i]);
  }
  uint64_t base = (uint64_t)least;
  for (unsigned shift = 0; shift < 64 && ((uint64_t)greatest - base) >> shift; shift += DIGIT_BITS) {
    guint next[DIGITS + 1] = {0};
    for (guint i = 0; i < count; i++)
      next[((from[i] - base) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
      next[digit] += next[digit - 1];
    for (guint i = 0; i < count; i++)
      to[next[((from[i] - base) >> shift) % DIGITS]++] = from[i];
    uint64_t *sorted = to;
    to = from;
    from = sorted;
  }
  if (from == spare)
    memcpy(numbers->data, spare, count * sizeof *spare);
}
