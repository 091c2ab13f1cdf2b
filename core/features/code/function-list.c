#include "core/features/code/function-list.h"

#include "core/analysis/search.h"

typedef struct {
  BlFunctionRow row;
  GArray *members; /* BlFunctionRow */
} Module;

int64_t bl_function_row_mean(const BlFunctionRow *row) {
  const int64_t *of = row->weights.of;
  return row->members || of[BL_MEASURE_TOTAL] < 0 ? BL_UNKNOWN
                                                  : bl_mean(of[BL_MEASURE_TOTAL], of[BL_MEASURE_CALLS]);
}

static int compare_rows(gconstpointer first, gconstpointer second, gpointer data) {
  const BlFunctionListOptions *options = data;
  const BlFunctionRow *a = options->is_descending ? second : first;
  const BlFunctionRow *b = options->is_descending ? first : second;
  if (options->order == BL_BY_FUNCTION_NAME)
    return g_ascii_strcasecmp(a->title, b->title);
  if (options->order == BL_BY_MEAN_TOTAL)
    return BL_COMPARE(bl_function_row_mean(a), bl_function_row_mean(b));
  return BL_COMPARE(a->weights.of[options->order], b->weights.of[options->order]);
}

static void forget_unknown(BlFunctionRow *row, const BlProfile *profile) {
  for (BlMeasure measure = 0; measure < BL_N_MEASURES; measure++)
    row->weights.of[measure] = bl_known_weight(profile, &row->weights, measure);
}

static GArray *list_functions(const BlCallGraph *graph, const BlFunctionListOptions *options) {
  g_autoptr(GRegex) search = bl_search_new(options->search);
  g_autoptr(BlIdSet) matches = bl_search_functions(search, graph->code);
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(BlFunctionRow));
  for (guint i = 0; i < graph->functions->len; i++) {
    const BlCallFigures *figures = bl_call_figures_at(graph->functions, i);
    BlFunctionRow row = {.function = figures->function,
                         .title = graph->code->functions[figures->function].title,
                         .weights = figures->weights};
    forget_unknown(&row, graph->profile);
    if (bl_id_set_has(matches, row.function))
      g_array_append_val(rows, row);
  }
  g_array_sort_with_data(rows, compare_rows, (gpointer)options);
  return rows;
}

static void free_module(gpointer module) {
  g_array_unref(((Module *)module)->members);
  g_free(module);
}

static GHashTable *name_modules(const BlCode *code) {
  GHashTable *modules = g_hash_table_new_full(NULL, NULL, NULL, free_module);
  for (uint32_t id = 1; id < code->function_limit; id++) {
    const char *name = code->functions[id].module;
    if (g_hash_table_contains(modules, name))
      continue;
    Module *module = g_new(Module, 1);
    *module = (Module){{.function = id, .title = *name ? bl_atom_as_shown(name) : "(no module)"},
                       g_array_new(FALSE, FALSE, sizeof(BlFunctionRow))};
    g_hash_table_insert(modules, (gpointer)name, module);
  }
  return modules;
}

/* A module's total is the weight of the stacks that hold any of its functions. */
static void total_modules(GHashTable *modules, const BlStackWeights *weights) {
  const BlCode *code = weights->code;
  for (uint32_t id = 1; id < code->node_limit; id++) {
    int64_t total = weights->of_stack[id].of[BL_MEASURE_TOTAL];
    const BlCodeFunction *function = bl_code_function_of(code, id);
    if (total == 0 || function->kind == BL_FUNCTION_THREAD)
      continue;
    uint32_t outer = code->nodes[id].parent;
    while (outer && (bl_code_function_of(code, outer)->module != function->module ||
                     bl_code_function_of(code, outer)->kind == BL_FUNCTION_THREAD))
      outer = code->nodes[outer].parent;
    int64_t *sum =
        &((Module *)g_hash_table_lookup(modules, function->module))->row.weights.of[BL_MEASURE_TOTAL];
    *sum = bl_add_weights(*sum, outer ? 0 : total);
  }
}

static GArray *list_modules(GHashTable *modules, const BlProfile *profile,
                            const BlFunctionListOptions *options) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(BlFunctionRow));
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, modules);
  for (gpointer module = NULL; g_hash_table_iter_next(&iterator, NULL, &module);) {
    BlFunctionRow row = ((Module *)module)->row;
    row.members = ((Module *)module)->members->len;
    row.is_open =
        bl_id_set_has(options->opened_modules, row.function) || (options->search && *options->search);
    forget_unknown(&row, profile);
    if (profile->shape == BL_SHAPE_GRAPH)
      row.weights.of[BL_MEASURE_TOTAL] = BL_UNKNOWN;
    if (row.members > 0)
      g_array_append_val(rows, row);
  }
  g_array_sort_with_data(rows, compare_rows, &(BlFunctionListOptions){.order = BL_BY_FUNCTION_NAME});
  g_array_sort_with_data(rows, compare_rows, (gpointer)options);
  return rows;
}

static GArray *group(const GArray *functions, const BlStackWeights *weights,
                     const BlFunctionListOptions *options) {
  const BlCodeFunction *names = weights->code->functions;
  g_autoptr(GHashTable) modules = name_modules(weights->code);
  for (guint i = 0; i < functions->len; i++) {
    BlFunctionRow row = g_array_index(functions, BlFunctionRow, i);
    Module *module = g_hash_table_lookup(modules, names[row.function].module);
    g_array_append_val(module->members, row);
    row.weights.of[BL_MEASURE_TOTAL] = 0;
    bl_weights_add(&module->row.weights, &row.weights);
  }
  total_modules(modules, weights);
  g_autoptr(GArray) headings = list_modules(modules, weights->profile, options);
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(BlFunctionRow));
  for (guint i = 0; i < headings->len; i++) {
    const BlFunctionRow *heading = &g_array_index(headings, BlFunctionRow, i);
    const Module *module = g_hash_table_lookup(modules, names[heading->function].module);
    g_array_append_vals(rows, heading, 1);
    g_array_append_vals(rows, module->members->data, heading->is_open ? heading->members : 0);
  }
  return rows;
}

BlFunctionList *bl_function_list_new(BlReader *reader, const BlProfileQuery *query,
                                     const BlFunctionListOptions *options) {
  g_autoptr(BlStackWeights) weights = bl_stack_weights_new(reader, query);
  BlCallGraph *graph = bl_call_graph_new(weights);
  g_autoptr(GArray) functions = list_functions(graph, options);
  BlFunctionList *list = g_new(BlFunctionList, 1);
  *list = (BlFunctionList){
      graph, options->groups_by_module ? group(functions, weights, options) : g_array_ref(functions),
      options->groups_by_module};
  return list;
}

void bl_function_list_free(BlFunctionList *list) {
  bl_call_graph_unref(list->graph);
  g_array_unref(list->rows);
  g_free(list);
}
