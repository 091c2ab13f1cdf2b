#include "core/import/trace-port/framer.h"

#include "core/base/limits.h"
#include "core/term/term.h"

enum {
  OP_RECORD = 0,
  OP_DROP = 1,
  HEADER = BL_RECORD_HEADER_BYTES,
  LOOKAHEAD = HEADER + 1,
  SIGNATURE = LOOKAHEAD + 3,
  BLOCK_BYTES = 512 * 1024, /* stays in a core's cache between framing and decoding */
  MAX_RAW_PAYLOAD = 64 * 1024,
  FREE_SEARCH_BYTES = 64 * 1024 * 1024,
  SEARCH_BYTES_PER_BYTE = 16,
};

typedef enum { RECORD, DROP, NEEDS_MORE, CUT, BAD } Verdict;

struct BlFramer {
  BlInput *input;
  GByteArray *carry; /* read, and not yet framed */
  int64_t offset;    /* of the carry, in the file */
  bool is_at_end;
  bool is_finished;
  bool is_lost;
  bool was_cut; /* what lost it looked like the file's last, unfinished record */
  int64_t lost_at;
  int64_t searched_in_vain; /* bytes */
  BlStretch cut_tail;
};

BlBlock *bl_block_new(void) {
  BlBlock *block = g_new0(BlBlock, 1);
  block->frames = g_array_new(FALSE, FALSE, sizeof(BlFramedRecord));
  block->damage = g_array_new(FALSE, FALSE, sizeof(BlStretch));
  return block;
}

void bl_block_free(BlBlock *block) {
  g_free(block->bytes);
  g_array_unref(block->frames);
  g_array_unref(block->damage);
  g_free(block);
}

BlFramer *bl_framer_new(BlInput *input) {
  BlFramer *framer = g_new0(BlFramer, 1);
  framer->input = input;
  framer->carry = g_byte_array_sized_new(1);
  return framer;
}

void bl_framer_free(BlFramer *framer) {
  g_byte_array_unref(framer->carry);
  g_free(framer);
}

BlStretch bl_framer_cut_tail(const BlFramer *framer) {
  return framer->cut_tail;
}

static Verdict short_of_bytes(bool is_at_end) {
  return is_at_end ? CUT : NEEDS_MORE;
}

static bool could_be_header(const uint8_t *bytes, size_t available) {
  if (available < LOOKAHEAD)
    return available == 0 || bytes[0] <= OP_DROP;
  uint32_t size = bl_read_u32(bytes + 1);
  return bytes[0] == OP_DROP ||
         (bytes[0] == OP_RECORD && size > 0 && (bytes[HEADER] == BL_TERM_VERSION || size <= MAX_RAW_PAYLOAD));
}

/* For what has no term to check: a drop notice, or raw bytes given to port_command(). */
static Verdict judge_by_next(const uint8_t *bytes, size_t available, size_t size, bool is_at_end,
                             Verdict verdict) {
  if (available < size || (available < size + LOOKAHEAD && !is_at_end))
    return short_of_bytes(is_at_end);
  return could_be_header(bytes + size, available - size) ? verdict : BAD;
}

static Verdict judge_by_term(const uint8_t *bytes, size_t available, bool is_at_end) {
  size_t size = bl_read_u32(bytes + 1);
  BlTerm term;
  BlTermStatus status = bl_term_measure(bytes + LOOKAHEAD, MIN(available - LOOKAHEAD, size - 1), &term);
  if (status == BL_TERM_WHOLE)
    return term.size == size - 1 ? RECORD : BAD;
  return status == BL_TERM_CUT && available < HEADER + size ? short_of_bytes(is_at_end) : BAD;
}

/* While lost, only a whole tuple that starts with an atom will do. */
static bool is_candidate(const uint8_t *bytes, size_t available) {
  if (available < SIGNATURE)
    return false;
  size_t size = bl_read_u32(bytes + 1);
  return bytes[0] == OP_RECORD && size > 3 && size <= BL_MAX_RECORD_BYTES &&
         bytes[HEADER] == BL_TERM_VERSION && bytes[LOOKAHEAD] == BL_TAG_TUPLE &&
         (bytes[LOOKAHEAD + 2] == BL_TAG_LATIN1_ATOM || bytes[LOOKAHEAD + 2] == BL_TAG_ATOM);
}

/* False candidates can overlap, so the work on them is rationed to keep the search linear. */
static Verdict search(BlFramer *framer, const uint8_t *bytes, size_t available, int64_t offset) {
  if (available < SIGNATURE)
    return short_of_bytes(framer->is_at_end);
  if (!is_candidate(bytes, available) ||
      framer->searched_in_vain > FREE_SEARCH_BYTES + offset * SEARCH_BYTES_PER_BYTE)
    return BAD;
  Verdict verdict = judge_by_term(bytes, available, framer->is_at_end);
  if (verdict == BAD || verdict == CUT)
    framer->searched_in_vain += (int64_t)MIN(available, bl_read_u32(bytes + 1));
  return verdict;
}

static Verdict judge(const uint8_t *bytes, size_t available, bool is_at_end) {
  if (bytes[0] == OP_DROP)
    return judge_by_next(bytes, available, HEADER, is_at_end, DROP);
  if (bytes[0] != OP_RECORD)
    return BAD;
  if (available < LOOKAHEAD)
    return short_of_bytes(is_at_end);
  size_t size = bl_read_u32(bytes + 1);
  if (size == 0 || size > BL_MAX_RECORD_BYTES)
    return BAD;
  size_t next = HEADER + size;
  if (available >= next + LOOKAHEAD && bytes[next] == OP_RECORD && bytes[next + HEADER] == BL_TERM_VERSION)
    return RECORD;
  bool is_compressed = available > LOOKAHEAD && bytes[LOOKAHEAD] == BL_TAG_COMPRESSED;
  if (bytes[HEADER] == BL_TERM_VERSION && !is_compressed)
    return judge_by_term(bytes, available, is_at_end);
  return size <= MAX_RAW_PAYLOAD ? judge_by_next(bytes, available, next, is_at_end, RECORD) : BAD;
}

bool bl_framer_recognise(const uint8_t *head, size_t size) {
  if (size >= LOOKAHEAD && head[0] == OP_RECORD && head[HEADER] == BL_TERM_VERSION &&
      judge(head, size, true) != BAD)
    return true;
  for (size_t at = 0; at < size; at++)
    if (is_candidate(head + at, size - at) && judge_by_term(head + at, size - at, true) == RECORD)
      return true;
  return false;
}

static void stop_being_lost(BlFramer *framer, BlBlock *block, int64_t offset) {
  BlStretch stretch = {framer->lost_at, offset - framer->lost_at};
  g_array_append_val(block->damage, stretch);
  framer->is_lost = false;
}

/* Appending to a GArray would cost more than finding the record. */
static void add_frame(BlBlock *block, BlFramedRecord frame) {
  if (G_UNLIKELY(block->frame_count == block->frames->len))
    g_array_set_size(block->frames, 2 * block->frames->len + 1);
  g_array_index(block->frames, BlFramedRecord, block->frame_count++) = frame;
}

/* Returns how many of the block's `size` bytes it has dealt with. */
static size_t frame_block(BlFramer *framer, BlBlock *block, size_t size) {
  size_t at = 0;
  while (at < size) {
    const uint8_t *bytes = block->bytes + at;
    Verdict verdict = framer->is_lost ? search(framer, bytes, size - at, block->offset + (int64_t)at)
                                      : judge(bytes, size - at, framer->is_at_end);
    if (verdict == RECORD) {
      if (framer->is_lost)
        stop_being_lost(framer, block, block->offset + (int64_t)at);
      BlFramedRecord frame = {(uint32_t)at + HEADER, bl_read_u32(bytes + 1)};
      add_frame(block, frame);
      at += HEADER + frame.size;
    } else if (verdict == DROP) {
      block->dropped += bl_read_u32(bytes + 1);
      at += HEADER;
    } else if (verdict == NEEDS_MORE) {
      break;
    } else if (framer->is_lost) {
      at++;
    } else {
      framer->is_lost = true;
      framer->was_cut = verdict == CUT;
      framer->lost_at = block->offset + (int64_t)at++;
    }
  }
  return at;
}

static size_t fill_block(BlFramer *framer, BlBlock *block) {
  /* Doubling keeps the work on one huge record linear. */
  size_t carried = framer->carry->len;
  size_t wanted = MAX((size_t)BLOCK_BYTES, MIN(carried * 2, BL_MAX_RECORD_BYTES + BLOCK_BYTES));
  if (block->capacity != wanted) {
    g_free(block->bytes);
    block->bytes = g_malloc(wanted);
    block->capacity = wanted;
  }
  memcpy(block->bytes, framer->carry->data, carried);
  size_t size = carried + bl_input_read(framer->input, block->bytes + carried, wanted - carried);
  framer->is_at_end = size < wanted;
  return size;
}

bool bl_framer_next(BlFramer *framer, BlBlock *block) {
  if (framer->is_finished)
    return false;
  block->frame_count = 0;
  g_array_set_size(block->damage, 0);
  block->dropped = 0;
  block->offset = framer->offset;
  size_t size = fill_block(framer, block);
  size_t used = frame_block(framer, block, size);
  g_byte_array_append(g_byte_array_set_size(framer->carry, 0), block->bytes + used, (guint)(size - used));
  framer->offset += (int64_t)used;
  framer->is_finished = framer->is_at_end;
  if (framer->is_finished && framer->is_lost && framer->was_cut)
    framer->cut_tail = (BlStretch){framer->lost_at, framer->offset - framer->lost_at};
  else if (framer->is_finished && framer->is_lost)
    stop_being_lost(framer, block, framer->offset);
  return true;
}
