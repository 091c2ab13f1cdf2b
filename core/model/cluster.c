#include "core/model/cluster.h"

static guint hash_ends(gconstpointer flow) {
  return ((const BlFlow *)flow)->from * 2654435761U ^ ((const BlFlow *)flow)->to;
}

static gboolean equal_ends(gconstpointer first, gconstpointer second) {
  const BlFlow *a = first;
  const BlFlow *b = second;
  return a->from == b->from && a->to == b->to;
}

GHashTable *bl_flow_table_new(void) {
  return g_hash_table_new_full(hash_ends, equal_ends, g_free, NULL);
}

void bl_flow_table_add(GHashTable *table, BlFlow flow) {
  BlFlow *sum = g_hash_table_lookup(table, &flow);
  if (!sum) {
    g_hash_table_add(table, g_memdup2(&flow, sizeof flow));
    return;
  }
  bl_flow_add(sum, flow.count, flow.bytes);
}

static void append_flow(gpointer flow, gpointer value, gpointer array) {
  g_array_append_vals(array, flow, 1);
}

static int compare_flows(gconstpointer first, gconstpointer second) {
  const BlFlow *a = first;
  const BlFlow *b = second;
  if (a->count != b->count)
    return BL_COMPARE(b->count, a->count);
  /* So that a request and its reply are kept or cut together. */
  int order = BL_COMPARE(MAX(a->from, a->to), MAX(b->from, b->to));
  order = order ? order : BL_COMPARE(MIN(a->from, a->to), MIN(b->from, b->to));
  return order ? order : BL_COMPARE(b->from, a->from);
}

GArray *bl_flow_table_dup_sorted(GHashTable *table) {
  GArray *sorted = g_array_new(FALSE, FALSE, sizeof(BlFlow));
  g_hash_table_foreach(table, append_flow, sorted);
  g_array_sort(sorted, compare_flows);
  return sorted;
}
