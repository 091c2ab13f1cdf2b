#include "core/features/requests/breakdown.h"

#include "core/model/names.h"

enum { RECORDS_IN_A_WINDOW = 1000000 };

/* What happened just before a request tells what it had to wait for. */
#define MARGIN_NS (100 * BL_MILLISECOND_NS)

const BlPathPart bl_request_parts[BL_N_PARTS] = {BL_PART_RUNNING, BL_PART_RUNNABLE, BL_PART_GC,
                                                 BL_PART_QUEUED,  BL_PART_SERVED,   BL_PART_PORT,
                                                 BL_PART_TIMER,   BL_PART_NETWORK,  BL_PART_OTHER};

static void add(BlCharge *charge, const BlRequestPiece *piece) {
  charge->process = charge->total_ns == 0 || charge->process == piece->process ? piece->process : 0;
  charge->total_ns = bl_add_weights(charge->total_ns, bl_span_length(piece->span));
  charge->of[piece->part] = bl_add_weights(charge->of[piece->part], bl_span_length(piece->span));
}

static int64_t count_sends(BlLives *lives, const BlRequestPiece *piece) {
  if (piece->part != BL_PART_RUNNING && piece->part != BL_PART_SERVED)
    return 0;
  const BlLife *life = bl_lives_get(lives, piece->process);
  int64_t count = 0;
  for (guint i = bl_life_count_messages(life, piece->span.from_ns + 1);
       i < life->messages->len && bl_life_message(life, i)->time_ns <= piece->span.to_ns; i++)
    count += !bl_life_message(life, i)->is_receive;
  return count;
}

/* Gives the end of the requests that it covers. */
static guint choose_window(BlLives *lives, const BlRecording *recording, const GArray *requests,
                           guint first) {
  const BlRequest *all = (const BlRequest *)requests->data;
  int64_t length_ns = recording->duration_ns / (recording->records / RECORDS_IN_A_WINDOW + 1);
  BlSpan window = all[first].span;
  guint end = first + 1;
  for (; end < requests->len && all[end].span.from_ns <= window.from_ns + length_ns; end++)
    window = bl_span_join(window, all[end].span);
  bl_lives_set_window(lives, (BlSpan){MAX(window.from_ns - MARGIN_NS, 0), window.to_ns + BL_MILLISECOND_NS});
  return end;
}

static int compare_charges(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlCharge *)b)->total_ns, ((const BlCharge *)a)->total_ns);
}

BlBreakdown bl_breakdown_of(BlReader *reader, const BlRoutes *routes, const GArray *requests,
                            bool keeps_pieces) {
  BlBreakdown breakdown = {requests->len, .charges = g_array_new(FALSE, TRUE, sizeof(BlCharge)),
                           g_array_new(FALSE, FALSE, sizeof(BlRequestPiece))};
  g_autoptr(BlLives) lives = bl_lives_new(reader, routes->roles->actor_list);
  g_autofree guint *places =
      g_new0(guint, routes->roles->all->len); /* one more than that of each role's charge */
  for (guint i = 0, end = 0; i < requests->len && bl_reader_is_ok(reader); i++) {
    end = i < end ? end : choose_window(lives, bl_reader_get_recording(reader), requests, i);
    guint first = breakdown.pieces->len;
    bl_request_walk(lives, routes, &g_array_index(requests, BlRequest, i), breakdown.pieces);
    for (guint place = first; place < breakdown.pieces->len; place++) {
      const BlRequestPiece *piece = &g_array_index(breakdown.pieces, BlRequestPiece, place);
      uint32_t role = routes->roles->of_actor[piece->process];
      if (!places[role])
        places[role] = g_array_append_vals(breakdown.charges, &(BlCharge){.role = role}, 1)->len;
      add(&g_array_index(breakdown.charges, BlCharge, places[role] - 1), piece);
      add(&breakdown.whole, piece);
      breakdown.messages += count_sends(lives, piece);
    }
    if (!keeps_pieces)
      g_array_set_size(breakdown.pieces, 0);
  }
  g_array_sort(breakdown.charges, compare_charges);
  return breakdown;
}

void bl_breakdown_clear(BlBreakdown *breakdown) {
  g_clear_pointer(&breakdown->charges, g_array_unref);
  g_clear_pointer(&breakdown->pieces, g_array_unref);
}

const char *bl_charge_name(const BlCharge *charge, const BlRoles *roles) {
  return charge->role ? bl_atom_as_shown(bl_role(roles, charge->role)->title) : "not recorded";
}
