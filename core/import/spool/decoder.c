#include "core/import/spool/decoder-private.h"

#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/import/spool/format.h"
#include "core/import/spool/open-blocks.h"

/* By this long after the start, every thread has sent the births and exits that came before it. */
#define SETTLING_NS (100 * BL_MILLISECOND_NS)

static void take_event(const BlSpooledEvent *event, gpointer data) {
  BlSpoolDecoder *decoder = data;
  if (decoder->events_read++ >= decoder->events_to_skip)
    decoder->damaged += !bl_spool_read_event(decoder, event);
}

BlSpoolDecoder *bl_spool_decoder_new(const BlImport *import, const char *name) {
  BlSpoolDecoder *decoder = g_new(BlSpoolDecoder, 1);
  *decoder = (BlSpoolDecoder){.import = *import,
                              .interner = bl_interner_new(import->definitions, import->source),
                              .open_blocks = bl_open_blocks_new(),
                              .blocks = bl_block_reader_new(take_event, decoder),
                              .name = g_strdup(name),
                              .vm = {.source = import->source, .clock_error_ns = BL_UNKNOWN},
                              .extent = {INT64_MAX, INT64_MIN},
                              .gone = bl_id_set_new(),
                              .present = bl_id_set_new(),
                              .existing = g_array_new(FALSE, FALSE, sizeof(BlExisting)),
                              .links = g_array_new(FALSE, FALSE, sizeof(BlEvent)),
                              .sampled_from_ns = INT64_MAX,
                              .unseen = bl_id_set_new(),
                              .own = bl_id_set_new(),
                              .series = g_hash_table_new(NULL, NULL),
                              .patterns = g_ptr_array_new_with_free_func(g_free),
                              .wanted = g_array_new(FALSE, FALSE, sizeof(BlWanted)),
                              .matched = bl_id_set_new(),
                              .called = bl_id_set_new(),
                              .names = g_ptr_array_new_with_free_func(g_free),
                              .spellings = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                              .registered = bl_id_set_new()};
  decoder->batch = bl_batch_begin(&decoder->import);
  return decoder;
}

void bl_spool_decoder_free(BlSpoolDecoder *decoder) {
  BlIdSet *sets[] = {decoder->gone,    decoder->present, decoder->own,       decoder->unseen,
                     decoder->matched, decoder->called,  decoder->registered};
  GArray *arrays[] = {decoder->existing, decoder->links, decoder->wanted, decoder->spellings};
  g_assert(!decoder->probes);
  for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
    bl_id_set_unref(sets[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
    g_array_unref(arrays[i]);
  g_free(decoder->batch.events);
  g_clear_error(&decoder->batch.error);
  g_hash_table_unref(decoder->series);
  g_hash_table_unref(decoder->open_blocks);
  g_ptr_array_unref(decoder->patterns);
  g_ptr_array_unref(decoder->names);
  bl_block_reader_free(decoder->blocks);
  bl_interner_free(decoder->interner);
  g_free(decoder->name);
  g_free(decoder->around);
  g_free(decoder);
}

static void read_block(gpointer number, gpointer block_data, gpointer data) {
  BlSpoolDecoder *decoder = data;
  BlOpenBlock *block = block_data;
  decoder->events_to_skip = block->events_taken;
  decoder->events_read = 0;
  decoder->damaged += !bl_block_reader_read(decoder->blocks, block->bytes->data, block->bytes->len);
  block->events_taken = decoder->events_read;
}

static bool read_piece(BlSpoolDecoder *decoder, BlTerm piece) {
  BlOpenBlock whole;
  bool is_sound = bl_open_blocks_add(decoder->open_blocks, piece, &whole);
  if (whole.bytes) {
    read_block(NULL, &whole, decoder);
    g_byte_array_unref(whole.bytes);
  }
  return is_sound;
}

static bool read_warning(const BlSpoolDecoder *decoder, BlTerm payload) {
  g_autofree char *text =
      g_utf8_make_valid((const char *)payload.bytes, (gssize)MIN(payload.size, BL_MAX_NAME_BYTES));
  g_auto(GStrv) parts = g_strsplit(text, "\n", 2);
  if (g_strv_length(parts) == 2 && decoder->import.warnings->len < BL_MAX_NODES)
    bl_warn(decoder->import.warnings, parts[0], 1, "%s %s", decoder->name, parts[1]);
  return g_strv_length(parts) == 2;
}

static bool read_frame(BlSpoolDecoder *decoder, uint8_t type, BlTerm payload) {
  BlTerm list;
  if (type == BL_FRAME_PROBES)
    return bl_spool_read_probes(decoder, payload.bytes, payload.size);
  if (type == BL_FRAME_PIECE)
    return read_piece(decoder, payload);
  if (type == BL_FRAME_READY)
    return true;
  if (type == BL_FRAME_WARNING)
    return read_warning(decoder, payload);
  return type == BL_FRAME_RECORDS && payload.size > 1 && payload.bytes[0] == BL_TERM_VERSION &&
         bl_term_measure(payload.bytes + 1, payload.size - 1, &list) == BL_TERM_WHOLE &&
         bl_spool_read_records(decoder, list);
}

void bl_spool_decoder_take(BlSpoolDecoder *decoder, BlTerm frame) {
  g_assert(frame.size > 0);
  decoder->damaged += !read_frame(decoder, frame.bytes[0], (BlTerm){frame.bytes + 1, frame.size - 1});
}

static bool has_events(const BlSpoolDecoder *decoder) {
  return decoder->is_described && !g_str_equal(decoder->vm.facts.recorder, "counters");
}

static int64_t find_start(const BlSpoolDecoder *decoder) {
  return decoder->openings > 0 ? decoder->extent.from_ns : decoder->attached_ns;
}

/* The list of processes comes last, and knows where each one waits. */
static void emit_existing(BlSpoolDecoder *decoder) {
  int64_t start_ns = find_start(decoder);
  for (guint i = decoder->existing->len; i-- > 0;) {
    BlExisting one = g_array_index(decoder->existing, BlExisting, i);
    if (bl_id_set_has(decoder->gone, one.address) || bl_id_set_has(decoder->present, one.address))
      continue;
    bl_id_set_put(decoder->present, one.address, true);
    bl_batch_add(&decoder->batch, (BlEvent){start_ns, one.address, .function = one.location,
                                            .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_PRESENT,
                                            .run = {one.is_suspended ? BL_OUT_SUSPENDED : BL_OUT_UNKNOWN,
                                                    .is_traced = decoder->has_runs}});
  }
  for (guint i = 0; i < decoder->links->len; i++) {
    const BlEvent *link = &g_array_index(decoder->links, BlEvent, i);
    if (bl_id_set_has(decoder->present, link->subject) && bl_id_set_has(decoder->present, link->peer))
      bl_batch_add(&decoder->batch, (BlEvent){start_ns, link->subject, link->peer,
                                              .scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_LINKED});
  }
  g_array_set_size(decoder->existing, 0);
  g_array_set_size(decoder->links, 0);
}

static bool flush(BlSpoolDecoder *decoder, bool is_over, GError **error) {
  g_hash_table_foreach(decoder->open_blocks, read_block, decoder);
  if (decoder->probes && is_over)
    bl_probe_reader_finish(g_steal_pointer(&decoder->probes), decoder->name);
  else if (decoder->probes)
    bl_probe_reader_flush(decoder->probes);
  if (has_events(decoder) &&
      (is_over || (decoder->openings > 0 && decoder->extent.to_ns > decoder->extent.from_ns + SETTLING_NS)))
    emit_existing(decoder);
  bl_batch_flush(&decoder->batch);
  if (decoder->batch.error)
    g_propagate_error(error, g_error_copy(decoder->batch.error));
  return !decoder->batch.error;
}

bool bl_spool_decoder_flush(BlSpoolDecoder *decoder, GError **error) {
  return flush(decoder, false, error);
}

bool bl_spool_decoder_end(BlSpoolDecoder *decoder, GError **error) {
  bool is_flushed = flush(decoder, true, error);
  g_hash_table_remove_all(decoder->open_blocks);
  return is_flushed;
}

/* It also makes the log the node's own. A traced node lasts as long as its events, and its log can reach
 * further. */
const BlVm *bl_spool_decoder_get_vm(BlSpoolDecoder *decoder) {
  if (!decoder->is_described)
    return NULL;
  int64_t start_ns =
      has_events(decoder) ? find_start(decoder) : MIN(decoder->attached_ns, decoder->sampled_from_ns);
  decoder->vm.extent = (BlSpan){start_ns, MAX(start_ns, decoder->extent.to_ns)};
  BlLog *log = decoder->import.log;
  log->source.schedulers = log->series->len > 0 ? decoder->vm.schedulers : 0;
  g_free(log->source.name);
  log->source.name = g_strdup(decoder->name);
  log->source.clock = BL_CLOCK_WALL;
  log->source.contents |= BL_HAS_NODE_CLOCK;
  return &decoder->vm;
}

void bl_spool_decoder_interrupt(BlSpoolDecoder *decoder) {
  bl_spool_interrupt_series(decoder, decoder->extent.to_ns);
}

static void need_series(gpointer number, gpointer series, gpointer needed) {
  g_hash_table_add(needed, series);
}

void bl_spool_decoder_list_needs(const BlSpoolDecoder *decoder, BlIdSet *addresses, GHashTable *series) {
  for (uint32_t id = 0; (id = bl_id_set_next(decoder->own, id));)
    bl_id_set_put(addresses, id, true);
  bl_id_set_put(addresses, decoder->vm.address, decoder->vm.address != 0);
  for (guint i = 0; i < decoder->existing->len; i++)
    bl_id_set_put(addresses, g_array_index(decoder->existing, BlExisting, i).address, true);
  if (decoder->probes)
    bl_probe_reader_list_needs(decoder->probes, addresses, series);
  g_hash_table_foreach(decoder->series, need_series, series);
}

void bl_spool_decoder_forget(BlSpoolDecoder *decoder, const BlIdSet *kept) {
  BlIdSet *sets[] = {decoder->gone, decoder->present, decoder->unseen};
  for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
    for (uint32_t id = 0; (id = bl_id_set_next(sets[i], id));)
      bl_id_set_put(sets[i], id, bl_id_set_has(kept, id));
  bl_interner_free(decoder->interner);
  decoder->interner = bl_interner_new(decoder->import.definitions, decoder->import.source);
}
