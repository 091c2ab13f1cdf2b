#include "core/store/tracks/chunk.h"

#include <string.h>

enum { MICROSECOND = 1000 };

/* The byte that starts a column. */
typedef enum { ONE_VALUE, BYTES, VARINTS } Shape;

static unsigned count_columns(const BlChunk *chunk) {
  return chunk->level == 0 ? chunk->track.stream->columns : chunk->track.stream->channels + 1;
}

static bool stores_steps(const BlChunk *chunk) {
  return chunk->level == 0 && chunk->track.stream->stores_steps;
}

static uint64_t zigzag(uint64_t step) {
  return step << 1 ^ -(step >> 63);
}

static uint64_t unzigzag(uint64_t coded) {
  return coded >> 1 ^ -(coded & 1);
}

static bool is_in_microseconds(const BlRows *rows) {
  for (uint32_t i = 0; i < rows->count; i++)
    if ((rows->times[i + 1] - rows->times[i]) % MICROSECOND != 0)
      return false;
  return true;
}

/* Most columns hold one value, or only small ones, and those take a loop that the compiler vectorises. */
static uint8_t *encode_column(uint8_t *restrict at, const uint64_t *restrict values, uint32_t count) {
  uint64_t any_bits = 0;
  uint64_t changed_bits = 0;
  for (uint32_t i = 0; i < count; i++) {
    any_bits |= values[i];
    changed_bits |= values[i] ^ values[0];
  }
  Shape shape = any_bits <= UINT8_MAX ? BYTES : VARINTS;
  *at++ = changed_bits ? shape : ONE_VALUE;
  if (!changed_bits)
    return bl_varint_put(at, any_bits);
  if (shape == VARINTS) {
    for (uint32_t i = 0; i < count; i++)
      at = bl_varint_put(at, values[i]);
    return at;
  }
  for (uint32_t i = 0; i < count; i++)
    at[i] = (uint8_t)values[i];
  return at + count;
}

size_t bl_chunk_encode(const BlChunk *chunk, const BlRows *rows, uint8_t *out) {
  uint32_t count = rows->count;
  uint64_t steps[BL_CHUNK_ROWS];
  bool is_coarse = is_in_microseconds(rows);
  for (uint32_t i = 0; i < count; i++) {
    uint64_t step_ns = (uint64_t)(rows->times[i + 1] - rows->times[i]);
    steps[i] = is_coarse ? step_ns / MICROSECOND : step_ns;
  }
  uint8_t *at =
      encode_column(bl_varint_put(bl_varint_put(out, count), is_coarse ? MICROSECOND : 1), steps, count);
  for (unsigned column = 0, columns = count_columns(chunk); column < columns; column++) {
    const uint64_t *values = rows->columns[column];
    if (stores_steps(chunk)) {
      at = bl_varint_put(at, values[0]);
      steps[0] = 0;
      for (uint32_t i = 1; i < count; i++)
        steps[i] = zigzag(values[i] - values[i - 1]);
      values = steps;
    }
    at = encode_column(at, values, count);
  }
  return (size_t)(at - out);
}

/* A byte at a time, with no branch on a number's length: those are too varied to be predicted. */
static const uint8_t *decode_varints(const uint8_t *restrict at, const uint8_t *end,
                                     uint64_t *restrict values, uint32_t count) {
  const uint64_t *limit = values + count;
  uint64_t sum = 0;
  uint64_t shift = 0;
  uint64_t shifts = 0;
  while (at && at < end && values < limit) {
    uint64_t byte = *at++;
    uint64_t goes_on = -(byte >> 7);
    shifts |= shift;
    *values = sum |= (byte & 0x7f) << shift % 64;
    values += goes_on + 1;
    sum &= goes_on;
    shift = (shift + 7) & goes_on;
  }
  return values == limit && shifts < 64 ? at : NULL;
}

static const uint8_t *decode_column(const uint8_t *restrict at, const uint8_t *end, uint64_t *restrict values,
                                    uint32_t count) {
  if (!at || at == end)
    return NULL;
  Shape shape = *at++;
  if (shape == VARINTS)
    return decode_varints(at, end, values, count);
  if (shape == BYTES && count <= end - at) {
    for (uint32_t i = 0; i < count; i++)
      values[i] = at[i];
    return at + count;
  }
  uint64_t value = 0;
  at = shape == ONE_VALUE ? bl_varint_get(at, end, &value) : NULL;
  for (uint32_t i = 0; i < count; i++)
    values[i] = value;
  return at;
}

static bool add_up_times(BlSpan span, const uint64_t *steps, uint64_t unit_ns, BlRows *rows) {
  int64_t time_ns = rows->times[0] = span.from_ns;
  for (uint32_t i = 0; i < rows->count; i++) {
    uint64_t step_ns = 0;
    if (__builtin_mul_overflow(steps[i], unit_ns, &step_ns) || step_ns > (uint64_t)(span.to_ns - time_ns))
      return false;
    rows->times[i + 1] = time_ns += (int64_t)step_ns;
  }
  return time_ns == span.to_ns;
}

bool bl_chunk_decode(const BlChunk *chunk, const uint8_t *bytes, BlRows *rows) {
  const uint8_t *end = bytes + chunk->size;
  uint64_t header[2] = {0};
  const uint8_t *at = decode_varints(bytes, end, header, 2);
  if (!at || header[0] == 0 || header[0] > BL_CHUNK_ROWS)
    return false;
  uint32_t count = rows->count = (uint32_t)header[0];
  rows->area_shift = chunk->totals.shift;
  at = decode_column(at, end, rows->columns[0], count);
  if (!at || !add_up_times(chunk->span, rows->columns[0], header[1], rows))
    return false;
  for (unsigned column = 0, columns = count_columns(chunk); column < columns; column++) {
    uint64_t *values = rows->columns[column];
    uint64_t sum = 0;
    if (at == end && column > 0) {
      memset(values, 0, count * sizeof *values);
      continue;
    }
    at = decode_column(decode_varints(at, end, &sum, stores_steps(chunk) ? 1 : 0), end, values, count);
    if (!at)
      return false;
    for (uint32_t i = 0, steps = stores_steps(chunk) ? count : 0; i < steps; i++)
      values[i] = sum += unzigzag(values[i]);
  }
  return at == end;
}

/* The sums and then the shift, without the zeros at the end. */
size_t bl_totals_encode(const BlTotals *totals, uint8_t *out) {
  size_t count = BL_MAX_CHANNELS;
  while (count > 0 && totals->of[count - 1] == 0 && totals->shift == 0)
    count--;
  uint8_t *at = out;
  for (size_t i = 0; i < count; i++)
    at = bl_varint_put(at, totals->of[i]);
  if (totals->shift)
    *at++ = (uint8_t)totals->shift;
  return (size_t)(at - out);
}

bool bl_totals_decode(const uint8_t *bytes, size_t size, BlTotals *totals) {
  *totals = (BlTotals){0};
  if (size == 0)
    return true;
  const uint8_t *end = bytes + size;
  for (size_t i = 0; bytes && bytes < end && i < BL_MAX_CHANNELS; i++)
    bytes = bl_varint_get(bytes, end, &totals->of[i]);
  if (bytes && bytes < end && *bytes < 64)
    totals->shift = *bytes++;
  return bytes == end;
}
