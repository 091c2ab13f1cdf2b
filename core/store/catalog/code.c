#include "core/store/catalog/code.h"

#include "core/base/limits.h"
#include "core/store/reader-private.h"

/* Ids follow each other from 1, so memory grows with the rows that are really there. */
static bool next_row(BlDatabase *database, sqlite3_stmt *row, const GArray *read) {
  if (!bl_database_step(database, row))
    return false;
  if (sqlite3_column_int64(row, 0) != read->len)
    bl_database_fail(database, "a function or a stack is missing");
  return !database->error;
}

static void load_functions(BlDatabase *database, GArray *functions, GStringChunk *texts) {
  sqlite3_stmt *row = bl_database_prepare(
      database, "SELECT id, kind, module, function, name, arity FROM functions ORDER BY id", NULL, 0);
  while (next_row(database, row, functions)) {
    BlCodeFunction function = {
        .kind = bl_column_choice(database, row, 1, bl_function_kind_names, BL_N_FUNCTION_KINDS),
        .module = g_string_chunk_insert_const(texts, bl_column_required_text(database, row, 2)),
        .function = g_string_chunk_insert(texts, bl_column_required_text(database, row, 3)),
        .name = g_string_chunk_insert(texts, bl_column_required_text(database, row, 4))};
    function.arity =
        function.kind == BL_FUNCTION_ERLANG ? bl_column_bounded(database, row, 5, UINT32_MAX) : BL_UNKNOWN;
    g_array_append_val(functions, function);
  }
}

/* Functions that would share a title are numbered, in the order of their names. */
static int compare_titles(gconstpointer first, gconstpointer second) {
  const BlCodeFunction *a = *(BlCodeFunction *const *)first;
  const BlCodeFunction *b = *(BlCodeFunction *const *)second;
  return a->title == b->title ? strcmp(a->name, b->name) : strcmp(a->title, b->title);
}

static void give_titles(GArray *functions, GStringChunk *texts) {
  g_autoptr(GPtrArray) renamed = g_ptr_array_new();
  for (guint id = 0; id < functions->len; id++) {
    BlCodeFunction *function = &g_array_index(functions, BlCodeFunction, id);
    g_autofree char *demangled = bl_dup_demangled(function->name);
    function->title =
        demangled ? g_string_chunk_insert_const(texts, demangled) : bl_keep_readable(texts, function->name);
    if (function->title != function->name)
      g_ptr_array_add(renamed, function);
  }
  g_ptr_array_sort(renamed, compare_titles);
  BlCodeFunction **all = (BlCodeFunction **)renamed->pdata;
  const char *title = NULL;
  for (guint i = 0, number = 1; i < renamed->len; i++) {
    number = all[i]->title != title ? 1 : number + !g_str_equal(all[i]->name, all[i - 1]->name);
    title = all[i]->title;
    g_autofree char *numbered = number > 1 ? g_strdup_printf("%s #%u", title, number) : NULL;
    all[i]->title = numbered ? g_string_chunk_insert(texts, numbered) : title;
  }
}

static void load_nodes(BlDatabase *database, GArray *nodes, uint32_t function_limit) {
  sqlite3_stmt *row = bl_database_prepare(
      database, "SELECT id, parent, function, recursion FROM stacks ORDER BY id", NULL, 0);
  while (next_row(database, row, nodes)) {
    BlCallNode node = {.parent = (uint32_t)bl_column_bounded(database, row, 1, nodes->len - 1),
                       .function = (uint32_t)bl_column_bounded(database, row, 2, function_limit - 1),
                       .recursion = (uint16_t)bl_column_bounded(database, row, 3, BL_MAX_STACK_DEPTH)};
    node.depth = g_array_index(nodes, BlCallNode, node.parent).depth + 1;
    if (node.depth > BL_MAX_STACK_DEPTH || !node.function)
      bl_database_fail(database, "a stack is too deep or has no function");
    g_array_append_val(nodes, node);
  }
}

static BlCode *load(BlReader *reader) {
  BlCode *code = g_atomic_rc_box_new0(BlCode);
  GArray *functions = g_array_new(FALSE, FALSE, sizeof(BlCodeFunction));
  GArray *nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(BlCallNode)), 1);
  g_array_append_vals(functions, &(BlCodeFunction){BL_FUNCTION_NATIVE, "", "all", "all", .arity = BL_UNKNOWN},
                      1);
  code->texts = g_string_chunk_new(16384);
  if (bl_reader_get_recording(reader)->profiles->len > 0) {
    load_functions(reader->database, functions, code->texts);
    load_nodes(reader->database, nodes, functions->len);
  }
  give_titles(functions, code->texts);
  code->function_limit = functions->len;
  code->node_limit = reader->database->error ? 1 : nodes->len;
  code->functions = (BlCodeFunction *)g_array_free(functions, FALSE);
  code->nodes = (BlCallNode *)g_array_free(nodes, FALSE);
  return code;
}

/* Loading is not cancelled, since the next job would only start it again. */
BlCode *bl_code_get(BlReader *reader) {
  BlWorkspace *workspace = reader->workspace;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workspace->code_lock);
  if (workspace->code)
    return bl_code_ref(workspace->code);
  BlCode *code = load(reader);
  if (!reader->database->error)
    workspace->code = bl_code_ref(code);
  return code;
}

BlCode *bl_code_ref(BlCode *code) {
  return g_atomic_rc_box_acquire(code);
}

static void clear_code(gpointer data) {
  BlCode *code = data;
  g_free(code->functions);
  g_free(code->nodes);
  g_string_chunk_free(code->texts);
}

void bl_code_unref(BlCode *code) {
  g_atomic_rc_box_release_full(code, clear_code);
}

BlIdSet *bl_code_find_by_prefix(BlReader *reader, const char *const *prefixes) {
  BlIdSet *found = bl_id_set_new();
  for (; *prefixes; prefixes++) {
    sqlite3_stmt *row =
        bl_database_prepare(reader->database, "SELECT id FROM functions WHERE instr(name, ?) = 1", NULL, 0);
    bl_bind_text(row, 1, *prefixes);
    while (bl_database_step(reader->database, row))
      bl_id_set_put(found, (uint32_t)bl_column_bounded(reader->database, row, 0, INT32_MAX), true);
  }
  return found;
}

BlIdSet *bl_code_find_loops(BlReader *reader) {
  return bl_code_find_by_prefix(reader,
                                (const char *[]){"gen_server:", "gen_statem:", "gen_server2:", "gen_event:",
                                                 "erlang:hibernate/", "prim_inet:accept0/", NULL});
}
