#include "core/features/requests/waterfall.h"

#include "core/model/names.h"
#include "core/store/tracks/tracks.h"

enum {
  MOST_SPAN_ROWS = 200,
  MOST_SPANS_READ = 1000000,
  DEEPEST = 16,
  MOST_REASONS = 5,
  LEAST_REASON_ONE_IN = 50
};

/* A span inside it may end after it. */
#define MARGIN_NS (200 * BL_MILLISECOND_NS)

typedef struct {
  BlReader *reader;
  const BlActorList *actor_list;
  BlWaterfall *waterfall;
  GArray *spans; /* BlRow: all that overlap it, in the order of their starts */
} Making;

static bool keep_span(const BlRow *row, gpointer data) {
  const Making *making = data;
  if (bl_row_span(row).from_ns <= making->waterfall->request.span.to_ns)
    g_array_append_vals(making->spans, row, 1);
  return making->spans->len < MOST_SPANS_READ;
}

static int compare_starts(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(bl_row_span(a).from_ns, bl_row_span(b).from_ns);
}

static const char *keep(const Making *making, const char *text) {
  return text ? g_string_chunk_insert_const(making->waterfall->texts, text) : NULL;
}

static BlWaterfallRow *add_row(const Making *making, BlWaterfallRow row) {
  GArray *rows = making->waterfall->rows;
  row.title = keep(making, row.title);
  row.remark = keep(making, row.remark);
  row.bars = g_array_new(FALSE, FALSE, sizeof(BlWaterfallBar));
  return &g_array_index(g_array_append_val(rows, row), BlWaterfallRow, rows->len - 1);
}

static void add_bar(BlWaterfallRow *row, BlWaterfallBar bar) {
  row->total_ns += bl_span_length(bar.span);
  g_array_append_val(row->bars, bar);
}

/* NOLINTNEXTLINE(misc-no-recursion): to a depth of DEEPEST */
static void add_spans(const Making *making, uint64_t parent, int depth) {
  for (guint i = 0;
       parent && depth < DEEPEST && i < making->spans->len && making->waterfall->rows->len < MOST_SPAN_ROWS;
       i++) {
    const BlRow *span = &g_array_index(making->spans, BlRow, i);
    uint64_t outcome = span->values[BL_SPANS_OUTCOME];
    if (span->values[BL_SPANS_PARENT] != parent || span->track.owner != making->waterfall->request.source)
      continue;
    BlWaterfallRow row = {bl_reader_spell_label(making->reader, span->values[BL_SPANS_NAME]),
                          outcome & BL_SPAN_FLAG_NOT_NESTED ? "not nested" : NULL, .depth = depth,
                          .has_failed = bl_span_outcome(outcome) == BL_OUTCOME_ERROR};
    add_bar(add_row(making, row), (BlWaterfallBar){bl_row_span(span), .part = BL_N_PARTS});
    add_spans(making, span->values[BL_SPANS_ID], depth + 1);
  }
}

/* By the request that it was in then, if it was in one. */
static const char *name_other(const Making *making, uint32_t process, int64_t time_ns) {
  const BlActor *other = &making->actor_list->actors[process];
  const char *name = bl_atom_as_shown(bl_actor_title(other));
  for (guint i = 0; i < making->spans->len; i++) {
    const BlRow *span = &g_array_index(making->spans, BlRow, i);
    if (span->values[BL_SPANS_PROCESS] == process && !span->values[BL_SPANS_PARENT] &&
        bl_span_contains(bl_row_span(span), time_ns))
      name = bl_reader_spell_label(making->reader, span->values[BL_SPANS_NAME]);
  }
  g_autofree char *text = g_strdup_printf("behind %s %s", name, name == other->pid ? "" : other->pid);
  return keep(making, text);
}

/* Each reply that the server sent meanwhile ends another's turn. */
static void add_queue(const Making *making, BlLives *lives, BlWaterfallRow *row,
                      const BlRequestPiece *piece) {
  enum { MOST_TURNS = 100 };
  const BlLife *life = bl_lives_get(lives, piece->process);
  int64_t from_ns = piece->span.from_ns;
  for (guint i = bl_life_count_messages(life, from_ns + 1);
       !piece->is_held && row->bars->len < MOST_TURNS && i < bl_life_count_messages(life, piece->span.to_ns);
       i++) {
    const BlRunMessage *message = bl_life_message(life, i);
    if (message->is_receive || message->role != BL_ROLE_REPLY || !message->peer)
      continue;
    add_bar(row, (BlWaterfallBar){{from_ns, message->time_ns},
                                  BL_PART_QUEUED,
                                  name_other(making, message->peer, message->time_ns)});
    from_ns = message->time_ns;
  }
  add_bar(row, (BlWaterfallBar){{from_ns, piece->span.to_ns},
                                BL_PART_QUEUED,
                                piece->behind ? name_other(making, piece->behind,
                                                           from_ns + (piece->span.to_ns - from_ns) * 9 / 10)
                                              : "behind other work"});
}

static void add_processes(const Making *making) {
  const BlWaterfall *waterfall = making->waterfall;
  g_autoptr(BlLives) lives = bl_lives_new(making->reader, making->actor_list);
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* a process → one more than its row */
  bl_lives_set_window(lives, waterfall->request.span);
  for (guint i = waterfall->breakdown.pieces->len; i-- > 0;) {
    const BlRequestPiece *piece = &g_array_index(waterfall->breakdown.pieces, BlRequestPiece, i);
    const BlActor *process = &making->actor_list->actors[piece->process];
    if (!piece->process)
      continue;
    if (!g_hash_table_contains(places, process)) {
      g_autofree char *tag = bl_actor_dup_tag(process, bl_reader_get_recording(making->reader), true);
      add_row(making,
              (BlWaterfallRow){bl_atom_as_shown(bl_actor_title(process)), tag, .process = piece->process});
      g_hash_table_insert(places, (gpointer)process, GUINT_TO_POINTER(waterfall->rows->len));
    }
    BlWaterfallRow *row = &g_array_index(waterfall->rows, BlWaterfallRow,
                                         GPOINTER_TO_UINT(g_hash_table_lookup(places, process)) - 1);
    if (piece->part == BL_PART_QUEUED)
      add_queue(making, lives, row, piece);
    else
      add_bar(row,
              (BlWaterfallBar){piece->span, piece->part,
                               keep(making, bl_reader_get_function_name(making->reader, piece->function))});
  }
}

static int compare_reasons(gconstpointer first, gconstpointer second) {
  const BlBlame *a = first;
  const BlBlame *b = second;
  return BL_COMPARE(b->charge.of[b->part], a->charge.of[a->part]);
}

static GArray *find_reasons(BlReader *reader, const BlRoutes *routes, const BlBreakdown *breakdown) {
  GArray *reasons = g_array_new(FALSE, FALSE, sizeof(BlBlame));
  g_array_set_clear_func(reasons, (GDestroyNotify)bl_blame_clear);
  for (guint i = 0; i < breakdown->charges->len; i++)
    for (BlPathPart part = 0; part < BL_N_PARTS; part++)
      if (g_array_index(breakdown->charges, BlCharge, i).of[part] >
          breakdown->whole.total_ns / LEAST_REASON_ONE_IN)
        g_array_append_vals(reasons, &(BlBlame){g_array_index(breakdown->charges, BlCharge, i), .part = part},
                            1);
  g_array_sort(reasons, compare_reasons);
  g_array_set_size(reasons, MIN(reasons->len, MOST_REASONS));
  for (guint i = 0; i < reasons->len; i++) {
    BlBlame *reason = &g_array_index(reasons, BlBlame, i);
    *reason = bl_blame_part(reader, routes, breakdown, reason->charge, reason->part);
  }
  return reasons;
}

static BlPath *make_path(BlActorList *actor_list, const BlRoute *route, const GArray *pieces) {
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(BlPathPiece));
  for (guint i = 0; i < pieces->len; i++) {
    const BlRequestPiece *piece = &g_array_index(pieces, BlRequestPiece, i);
    g_array_append_vals(steps, &(BlPathPiece){piece->span, piece->process, piece->part}, 1);
  }
  return bl_path_new(actor_list, g_strdup(route->name), steps);
}

static void clear_row(gpointer row) {
  g_array_unref(((BlWaterfallRow *)row)->bars);
}

BlWaterfall *bl_waterfall_new(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                              const BlRequest *request) {
  g_autoptr(GArray) one = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *request), request, 1);
  g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(BlRow));
  BlWaterfall *waterfall = g_new(BlWaterfall, 1);
  *waterfall =
      (BlWaterfall){*request, bl_breakdown_of(reader, routes, one, true),
                    g_array_new(FALSE, FALSE, sizeof(BlWaterfallRow)), .texts = g_string_chunk_new(1024)};
  g_array_set_clear_func(waterfall->rows, clear_row);
  Making making = {reader, routes->roles->actor_list, waterfall, spans};
  bl_stream_visit(reader, &bl_spans_stream, (BlSpan){request->span.from_ns, request->span.to_ns + MARGIN_NS},
                  keep_span, &making);
  g_array_sort(spans, compare_starts);
  add_bar(add_row(&making, (BlWaterfallRow){route->name, .has_failed = request->has_failed}),
          (BlWaterfallBar){request->span, .part = BL_N_PARTS});
  add_spans(&making, request->id, 1);
  add_processes(&making);
  waterfall->reasons = find_reasons(reader, routes, &waterfall->breakdown);
  waterfall->path = make_path(routes->roles->actor_list, route, waterfall->breakdown.pieces);
  return waterfall;
}

void bl_waterfall_free(BlWaterfall *waterfall) {
  bl_breakdown_clear(&waterfall->breakdown);
  g_array_unref(waterfall->rows);
  g_array_unref(waterfall->reasons);
  bl_path_unref(waterfall->path);
  g_string_chunk_free(waterfall->texts);
  g_free(waterfall);
}
