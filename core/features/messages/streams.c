#include "core/features/messages/streams.h"

#include "core/store/tracks/tracks.h"

static void total_messages(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++) {
    if (!bl_span_contains(span, rows->times[i + 1]))
      continue;
    unsigned count = rows->columns[BL_MESSAGES_IS_RECEIVE][i] ? BL_FIGURE_RECEIVED - BL_FIGURE_SENT : 0;
    totals->of[count]++;
    totals->of[count + 1] += rows->columns[BL_MESSAGES_SIZE][i];
  }
}

/* An offset that a user gave can make a message arrive before it was sent. It then takes no time. */
static void place_remote_send(BlReader *reader, BlRow *row) {
  if (row->values[BL_MESSAGES_SCHEDULERS] < BL_FROM_NODE)
    return;
  BlTrack sender = {.node = (uint32_t)(row->values[BL_MESSAGES_SCHEDULERS] - BL_FROM_NODE)};
  int64_t sent_ns =
      (int64_t)MIN(row->values[BL_MESSAGES_DELAY] - 1, BL_TIME_MAX) + bl_track_get_shift(reader, sender);
  row->values[BL_MESSAGES_DELAY] = (uint64_t)MAX(row->span.to_ns - sent_ns, 0) + 1;
  row->values[BL_MESSAGES_SCHEDULERS] = 0;
}

static const char *spell_direction(BlReader *reader, uint64_t is_receive) {
  return is_receive ? "receive" : "send";
}

static const char *spell_role(BlReader *reader, uint64_t stored) {
  static const char *const names[BL_N_ROLES] = {"plain", "call", "request", "reply",
                                                "timer", "down", "exit",    "transfer"};
  return names[bl_message_role(stored)];
}

static const BlSqlColumn message_columns[] = {
    {"direction", BL_MESSAGES_IS_RECEIVE, BL_SHOW_TEXT, .spell = spell_direction},
    {"peer", BL_MESSAGES_PEER, .show = BL_SHOW_ID},
    {"peer_pid", BL_MESSAGES_PEER, .show = BL_SHOW_PID},
    {"peer_name", BL_MESSAGES_PEER, .show = BL_SHOW_NAME},
    {"label", BL_MESSAGES_LABEL, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"role", BL_MESSAGES_ROLE, BL_SHOW_TEXT, .spell = spell_role},
    {"bytes", .index = BL_MESSAGES_SIZE},
    {"cut", BL_MESSAGES_ROLE, BL_SHOW_FLAG, .flag = BL_ROLE_FLAG_CUT},
    {"delay_ns", BL_MESSAGES_DELAY, .show = BL_SHOW_LESS_ONE},
    {0},
};

const BlStream bl_messages_stream = {
    .id = 1,
    .owner = BL_OWNED_BY_ACTOR,
    .columns = BL_MESSAGES_COLUMNS,
    .total = total_messages,
    .first_figure = BL_FIGURE_SENT,
    .figures = BL_N_FIGURES - BL_FIGURE_SENT,
    .place = place_remote_send,
    .table = "messages",
    .sql_columns = message_columns,
};

static const BlSqlColumn call_columns[] = {
    {"caller", BL_CALLS_CALLER, .show = BL_SHOW_ID},
    {"caller_pid", BL_CALLS_CALLER, .show = BL_SHOW_PID},
    {"label", BL_CALLS_LABEL, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"answered", .index = BL_CALLS_IS_ANSWERED},
    {"span", BL_CALLS_ID, .show = BL_SHOW_ID},
    {"parent_span", BL_CALLS_PARENT, .show = BL_SHOW_ID},
    {0},
};

const BlStream bl_calls_stream = {
    .id = 4,
    .shape = BL_ROWS_SPANS,
    .owner = BL_OWNED_BY_ACTOR,
    .columns = BL_CALLS_COLUMNS,
    .table = "calls",
    .sql_columns = call_columns,
};

const BlStream bl_arrows_stream = {.id = 5, .columns = BL_ARROWS_COLUMNS};
