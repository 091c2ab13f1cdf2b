#include "core/import/spool/block.h"

#include "core/base/limits.h"
#include "core/base/varint.h"
#include "core/import/spool/format.h"
#include "core/model/event.h"

enum { LONGEST_EVENT = 2 << 20, LONGEST_PLAIN_TOKEN = 11, SHORT_TOKEN = 32 };

struct BlBlockReader {
  void (*take)(const BlSpooledEvent *event, gpointer data);
  gpointer data;
  BlTerm slots[BL_BLOCK_SLOTS];
  size_t spelled_size;
  uint8_t spelled[BL_TOKEN_MAX_BYTES];
  const uint8_t *block_end;
  uint8_t tuple[LONGEST_EVENT + SHORT_TOKEN];
};

BlBlockReader *bl_block_reader_new(void (*take)(const BlSpooledEvent *event, gpointer data), gpointer data) {
  BlBlockReader *reader = g_malloc(sizeof *reader);
  reader->take = take;
  reader->data = data;
  return reader;
}

void bl_block_reader_free(BlBlockReader *reader) {
  g_free(reader);
}

/* What the token stands for, with no bytes if it is damaged. Moves `at` past it. */
static inline BlTerm read_token(BlBlockReader *reader, const uint8_t **at, const uint8_t *end) {
  static const uint8_t plain_sizes[BL_TOKEN_SLOT] = {
      [BL_TAG_BYTE] = 2,   [BL_TAG_INTEGER] = 5, [BL_TAG_BIG] = LONGEST_PLAIN_TOKEN,
      [BL_TAG_TUPLE] = 2,  [BL_TAG_NIL] = 1,     [BL_TAG_LIST] = 5,
      [BL_TAG_MAP] = 5,    [BL_TAG_BINARY] = 5,  [BL_TOKEN_DEFINE] = 5,
      [BL_TOKEN_BYTES] = 4};
  const uint8_t *token = *at;
  size_t header = token[0] & BL_TOKEN_SLOT ? 2 : plain_sizes[token[0]];
  if (header == 0 || (size_t)(end - token) < header)
    return (BlTerm){0};
  *at += header;
  if (token[0] & BL_TOKEN_SLOT)
    return reader->slots[bl_read_u16(token) % BL_BLOCK_SLOTS];
  if (token[0] > BL_TOKEN_BYTES)
    return (BlTerm){token, header};
  BlTerm rest = {*at, bl_read_u16(*at - 2)};
  size_t shared = token[0] == BL_TOKEN_BYTES ? token[1] : 0;
  if ((size_t)(end - *at) < rest.size || shared + rest.size > BL_TOKEN_MAX_BYTES ||
      shared > reader->spelled_size)
    return (BlTerm){0};
  *at += rest.size;
  if (token[0] == BL_TOKEN_DEFINE)
    return reader->slots[bl_read_u16(token + 1) % BL_BLOCK_SLOTS] = rest;
  memcpy(reader->spelled + shared, rest.bytes, rest.size);
  reader->spelled_size = shared + rest.size;
  return (BlTerm){reader->spelled, reader->spelled_size};
}

static bool read_tuple(BlBlockReader *reader, const uint8_t *at, const uint8_t *end, BlSpooledEvent *event) {
  size_t size = 0;
  while (at < end) {
    BlTerm term = read_token(reader, &at, end);
    if (!term.bytes || size + term.size > LONGEST_EVENT)
      return false;
    /* A copy of a fixed size needs no call. No token's bytes begin later in the block than `at`. */
    if (term.size <= SHORT_TOKEN && reader->block_end - at >= SHORT_TOKEN)
      memcpy(reader->tuple + size, term.bytes, SHORT_TOKEN);
    else
      memcpy(reader->tuple + size, term.bytes, term.size);
    size += term.size;
  }
  event->tuple = (BlTerm){reader->tuple, size};
  return bl_term_check_tuple(reader->tuple, size, event->elements, BL_MOST_EVENT_ELEMENTS, &event->count);
}

bool bl_block_reader_read(BlBlockReader *reader, const uint8_t *bytes, size_t size) {
  memset(reader->slots, 0, sizeof reader->slots);
  reader->spelled_size = 0;
  reader->block_end = bytes + size;
  uint64_t time_ns = 0;
  BlSpooledEvent event = {.scheduler = BL_NO_SCHEDULER};
  for (const uint8_t *at = bytes, *end = bytes + size; at < end;) {
    uint32_t length = end - at >= 2 ? bl_read_u16(at) : UINT32_MAX;
    if (length >= BL_SCHEDULER_MARK && length <= BL_SCHEDULER_MARK + BL_MAX_SCHEDULERS) {
      event.scheduler = (uint16_t)(length - BL_SCHEDULER_MARK);
      at += 2;
      continue;
    }
    if (length >= BL_SCHEDULER_MARK || length > (size_t)(end - at) - 2)
      return false;
    const uint8_t *next = at + 2 + length;
    uint64_t step = 0;
    if (!(at = bl_varint_get(at + 2, next, &step)) || !read_tuple(reader, at, next, &event))
      return false;
    time_ns += step & 2 ? ~(step >> 2) : step >> 2;
    event.time_ns = step & 1 ? BL_EARLY : (int64_t)time_ns;
    reader->take(&event, reader->data);
    at = next;
  }
  return true;
}
