#include "core/import/spool/block.h"

#include "core/base/limits.h"
#include "core/base/varint.h"
#include "core/import/spool/format.h"
#include "core/model/event.h"

enum { LONGEST_EVENT = 2 << 20, LONGEST_PLAIN_TOKEN = 11, SHORT_TOKEN = 32, TUPLE_HEADER = 2 };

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

static BlTerm keep_if_whole(BlTerm bytes) {
  BlTerm term;
  return bl_term_measure(bytes.bytes, bytes.size, &term) == BL_TERM_WHOLE && term.size == bytes.size
             ? term
             : (BlTerm){0};
}

/* A small term, or the head of one. Adds the terms that lie inside it to `pending`. */
static inline BlTerm read_plain(BlTerm token, uint64_t *pending) {
  uint8_t tag = token.bytes[0];
  if (tag == BL_TAG_TUPLE)
    *pending += token.bytes[1];
  else if (tag == BL_TAG_LIST)
    *pending += 1 + (uint64_t)bl_read_u32(token.bytes + 1);
  else if (tag == BL_TAG_MAP)
    *pending += 2 * (uint64_t)bl_read_u32(token.bytes + 1);
  else if (tag == BL_TAG_BIG || tag == BL_TAG_BINARY)
    return keep_if_whole(token);
  return token;
}

/* What the token stands for, with no bytes if it is damaged. Moves `at` past it. */
static inline BlTerm read_token(BlBlockReader *reader, const uint8_t **at, const uint8_t *end,
                                uint64_t *pending) {
  static const uint8_t plain_sizes[BL_TOKEN_SLOT] = {
      [BL_TAG_BYTE] = 2,   [BL_TAG_INTEGER] = 5, [BL_TAG_BIG] = LONGEST_PLAIN_TOKEN,
      [BL_TAG_TUPLE] = 2,  [BL_TAG_NIL] = 1,     [BL_TAG_LIST] = 5,
      [BL_TAG_MAP] = 5,    [BL_TAG_BINARY] = 5,  [BL_TOKEN_DEFINE] = 5,
      [BL_TOKEN_BYTES] = 4};
  const uint8_t *token = *at;
  size_t header = token == end ? 0 : token[0] & BL_TOKEN_SLOT ? 2 : plain_sizes[token[0]];
  if (header == 0 || (size_t)(end - token) < header)
    return (BlTerm){0};
  *at += header;
  if (token[0] & BL_TOKEN_SLOT)
    return reader->slots[bl_read_u16(token) % BL_BLOCK_SLOTS];
  if (token[0] > BL_TOKEN_BYTES)
    return read_plain((BlTerm){token, header}, pending);
  BlTerm rest = {*at, bl_read_u16(*at - 2)};
  size_t shared = token[0] == BL_TOKEN_BYTES ? token[1] : 0;
  if ((size_t)(end - *at) < rest.size || shared + rest.size > BL_TOKEN_MAX_BYTES ||
      shared > reader->spelled_size)
    return (BlTerm){0};
  *at += rest.size;
  if (token[0] == BL_TOKEN_DEFINE)
    return reader->slots[bl_read_u16(token + 1) % BL_BLOCK_SLOTS] = keep_if_whole(rest);
  memcpy(reader->spelled + shared, rest.bytes, rest.size);
  reader->spelled_size = shared + rest.size;
  return keep_if_whole((BlTerm){reader->spelled, reader->spelled_size});
}

/* Each token has been checked, so counting them checks the tuple, and it needs no second walk. */
static bool read_tuple(BlBlockReader *reader, const uint8_t *at, const uint8_t *end, BlSpooledEvent *event) {
  if (end - at < TUPLE_HEADER || at[0] != BL_TAG_TUPLE)
    return false;
  event->count = at[1];
  memcpy(reader->tuple, at, TUPLE_HEADER);
  at += TUPLE_HEADER;
  size_t size = TUPLE_HEADER;
  for (uint32_t i = 0; i < event->count; i++) {
    size_t start = size;
    for (uint64_t pending = 1; pending > 0; pending--) {
      BlTerm term = read_token(reader, &at, end, &pending);
      if (!term.bytes || size + term.size > LONGEST_EVENT)
        return false;
      /* A copy of a fixed size needs no call. No token's bytes begin later in the block than `at`. */
      if (term.size <= SHORT_TOKEN && reader->block_end - at >= SHORT_TOKEN)
        memcpy(reader->tuple + size, term.bytes, SHORT_TOKEN);
      else
        memcpy(reader->tuple + size, term.bytes, term.size);
      size += term.size;
    }
    if (i < BL_MOST_EVENT_ELEMENTS)
      event->elements[i] = (BlTerm){reader->tuple + start, size - start};
  }
  event->tuple = (BlTerm){reader->tuple, size};
  return at == end;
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
