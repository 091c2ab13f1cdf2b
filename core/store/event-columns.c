#include "core/store/event-columns.h"

#include "core/store/code.h"

/* clang-format off */
#define PROCESS {"process INTEGER", BL_SHOW_OWNER, 0}, {"pid TEXT", BL_SHOW_OWNER_PID, 0}, {"name TEXT", BL_SHOW_OWNER_NAME, 0}
#define SPAN {"from_ns INTEGER", BL_SHOW_FROM, 0}, {"to_ns INTEGER", BL_SHOW_TO, 0}, {"duration_ns INTEGER", BL_SHOW_DURATION, 0}
/* clang-format on */

static const BlEventColumn states[] = {
    PROCESS,
    SPAN,
    {"state TEXT", BL_SHOW_STATE, BL_STATES_FLAGS},
    {"gc INTEGER", BL_SHOW_IS_GC, BL_STATES_FLAGS},
    {"scheduler INTEGER", BL_SHOW_LESS_ONE, BL_STATES_SCHEDULER},
    {"function TEXT", BL_SHOW_FUNCTION, BL_STATES_FUNCTION},
    {"cause TEXT", BL_SHOW_CAUSE, BL_STATES_CAUSE},
    {"inferred INTEGER", BL_SHOW_IS_INFERRED, BL_STATES_CAUSE},
    {"waker INTEGER", BL_SHOW_ID, BL_STATES_WAKER},
    {"waker_pid TEXT", BL_SHOW_PID, BL_STATES_WAKER},
    {"waker_name TEXT", BL_SHOW_NAME, BL_STATES_WAKER},
    {"label TEXT", BL_SHOW_LABEL, BL_STATES_LABEL},
    {0},
};

static const BlEventColumn messages[] = {
    PROCESS,
    {"time_ns INTEGER", BL_SHOW_TO, 0},
    {"direction TEXT", BL_SHOW_DIRECTION, BL_MESSAGES_IS_RECEIVE},
    {"peer INTEGER", BL_SHOW_ID, BL_MESSAGES_PEER},
    {"peer_pid TEXT", BL_SHOW_PID, BL_MESSAGES_PEER},
    {"peer_name TEXT", BL_SHOW_NAME, BL_MESSAGES_PEER},
    {"label TEXT", BL_SHOW_LABEL, BL_MESSAGES_LABEL},
    {"role TEXT", BL_SHOW_ROLE, BL_MESSAGES_ROLE},
    {"bytes INTEGER", BL_SHOW_NUMBER, BL_MESSAGES_SIZE},
    {"cut INTEGER", BL_SHOW_IS_CUT, BL_MESSAGES_ROLE},
    {"delay_ns INTEGER", BL_SHOW_LESS_ONE, BL_MESSAGES_DELAY},
    {0},
};

static const BlEventColumn calls[] = {
    PROCESS,
    SPAN,
    {"caller INTEGER", BL_SHOW_ID, BL_CALLS_CALLER},
    {"caller_pid TEXT", BL_SHOW_PID, BL_CALLS_CALLER},
    {"label TEXT", BL_SHOW_LABEL, BL_CALLS_LABEL},
    {"answered INTEGER", BL_SHOW_NUMBER, BL_CALLS_IS_ANSWERED},
    {0},
};

static const BlEventColumn frames[] = {
    PROCESS,
    SPAN,
    {"stack INTEGER", BL_SHOW_ID, BL_STACKS_STACK},
    {"function TEXT", BL_SHOW_INNERMOST, BL_STACKS_STACK},
    {0},
};

static const BlEventColumn readings[] = {
    {"series INTEGER", BL_SHOW_OWNER, 0}, {"name TEXT", BL_SHOW_OWNER_NAME, 0},
    {"unit TEXT", BL_SHOW_UNIT, 0},       SPAN,
    {"value REAL", BL_SHOW_READING, 0},   {0},
};

static const BlEventColumn concurrency[] = {
    {"node INTEGER", BL_SHOW_OWNER, 0},
    SPAN,
    {"running INTEGER", BL_SHOW_NUMBER, BL_LOAD_RUNNING},
    {"runnable INTEGER", BL_SHOW_NUMBER, BL_LOAD_RUNNABLE},
    {"active INTEGER", BL_SHOW_NUMBER, BL_LOAD_ACTIVE},
    {"alive INTEGER", BL_SHOW_NUMBER, BL_LOAD_ALIVE},
    {"schedulers INTEGER", BL_SHOW_NUMBER, BL_LOAD_SCHEDULERS},
    {"untraced INTEGER", BL_SHOW_NUMBER, BL_LOAD_UNTRACED},
    {0},
};

const BlEventTable bl_event_tables[] = {
    {"states", BL_STREAM_STATES, states},
    {"messages", BL_STREAM_MESSAGES, messages},
    {"calls", BL_STREAM_CALLS, calls},
    {"frames", BL_STREAM_STACKS, frames},
    {"readings", BL_STREAM_READINGS, readings},
    {"concurrency", BL_STREAM_LOAD, concurrency},
    {0},
};

static const char *name_innermost(BlReader *reader, uint64_t stack) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  return bl_code_stack(code, stack) ? bl_reader_get_function_name(reader, code->nodes[stack].function) : NULL;
}

static const char *name_actor(BlReader *reader, uint64_t id, bool by_pid) {
  const BlActor *actor = bl_reader_get_actor(reader, id);
  return !actor ? NULL : by_pid ? actor->pid : actor->name;
}

static const char *text_of(BlReader *reader, BlShow show, uint64_t value) {
  static const char *const roles[BL_N_ROLES] = {"plain", "call", "request", "reply",
                                                "timer", "down", "exit",    "transfer"};
  switch (show) {
  case BL_SHOW_PID:
  case BL_SHOW_NAME:
    return name_actor(reader, value, show == BL_SHOW_PID);
  case BL_SHOW_LABEL:
    return bl_reader_get_label(reader, value);
  case BL_SHOW_FUNCTION:
    return bl_reader_get_function_name(reader, value);
  case BL_SHOW_INNERMOST:
    return name_innermost(reader, value);
  case BL_SHOW_STATE:
    return bl_state_name(bl_flags_state(value));
  case BL_SHOW_CAUSE:
    return bl_cause_name(bl_stored_cause(value));
  case BL_SHOW_DIRECTION:
    return value ? "receive" : "send";
  default:
    return roles[bl_message_role(value)];
  }
}

static const char *describe_owner(BlReader *reader, BlShow show, const BlRow *row, uint32_t owner) {
  if (row->track.stream != BL_STREAM_READINGS)
    return name_actor(reader, owner, show == BL_SHOW_OWNER_PID);
  const BlSeries *series = &g_array_index(bl_reader_get_recording(reader)->series, BlSeries, owner - 1);
  return show == BL_SHOW_UNIT ? series->unit : series->name;
}

void bl_event_column_show(sqlite3_context *result, BlReader *reader, const BlEventColumn *column,
                          const BlRow *row, uint32_t owner) {
  uint64_t value = row->values[column->value];
  int64_t from_ns = row->span.from_ns;
  if (row->track.stream == BL_STREAM_CALLS)
    from_ns = bl_call_row_span(row).from_ns;
  switch (column->show) {
  case BL_SHOW_OWNER:
    sqlite3_result_int64(result, owner);
    break;
  case BL_SHOW_OWNER_PID:
  case BL_SHOW_OWNER_NAME:
  case BL_SHOW_UNIT:
    sqlite3_result_text(result, describe_owner(reader, column->show, row, owner), -1, SQLITE_STATIC);
    break;
  case BL_SHOW_FROM:
  case BL_SHOW_TO:
    sqlite3_result_int64(result, column->show == BL_SHOW_FROM ? from_ns : row->span.to_ns);
    break;
  case BL_SHOW_DURATION:
    sqlite3_result_int64(result, row->span.to_ns - from_ns);
    break;
  case BL_SHOW_NUMBER:
  case BL_SHOW_LESS_ONE:
  case BL_SHOW_ID:
    if (value || column->show == BL_SHOW_NUMBER)
      sqlite3_result_int64(result, (int64_t)(value - (column->show == BL_SHOW_LESS_ONE)));
    break;
  case BL_SHOW_IS_GC:
  case BL_SHOW_IS_CUT:
    sqlite3_result_int(result,
                       (value & (column->show == BL_SHOW_IS_GC ? BL_FLAG_IN_GC : BL_ROLE_FLAG_CUT)) != 0);
    break;
  case BL_SHOW_IS_INFERRED:
    sqlite3_result_int(result, (value & BL_CAUSE_FLAG_INFERRED) != 0);
    break;
  case BL_SHOW_READING:
    sqlite3_result_double(result, bl_reading_decode(value));
    break;
  default:
    sqlite3_result_text(result, text_of(reader, column->show, value), -1, SQLITE_STATIC);
  }
}
