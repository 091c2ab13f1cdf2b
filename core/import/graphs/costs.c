#include "core/import/graphs/costs.h"

#include "core/base/hash.h"

#include <string.h>

typedef struct {
  uint32_t process;
  uint32_t caller; /* 0 for the function itself */
  uint32_t function;
} Key;

typedef struct {
  Key key;
  double calls;
  struct {
    double own;
    double incoming; /* what the calls of it cost, recursion left out */
    double outgoing; /* its outermost activations' own cost, and their calls' */
  } of[];
} Entry;

struct BlCosts {
  guint events;
  GHashTable *index;
  GPtrArray *entries;
  bool has_calls;
};

static guint hash_key(gconstpointer key) {
  return (guint)bl_hash(key, sizeof(Key));
}

static gboolean equal_keys(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(Key)) == 0;
}

BlCosts *bl_costs_new(guint events) {
  BlCosts *costs = g_new(BlCosts, 1);
  *costs = (BlCosts){events, g_hash_table_new(hash_key, equal_keys), g_ptr_array_new_with_free_func(g_free),
                     false};
  return costs;
}

void bl_costs_free(BlCosts *costs) {
  g_hash_table_unref(costs->index);
  g_ptr_array_unref(costs->entries);
  g_free(costs);
}

static Entry *entry_for(BlCosts *costs, Key key) {
  Entry *entry = g_hash_table_lookup(costs->index, &key);
  if (!entry) {
    entry = g_malloc0(sizeof(Entry) + costs->events * sizeof entry->of[0]);
    entry->key = key;
    g_hash_table_add(costs->index, entry);
    g_ptr_array_add(costs->entries, entry);
  }
  return entry;
}

void bl_costs_add_own(BlCosts *costs, BlCostCentre centre, const double *values) {
  Entry *entry = entry_for(costs, (Key){centre.process, 0, centre.function});
  for (guint event = 0; event < costs->events; event++) {
    entry->of[event].own += values[event];
    entry->of[event].outgoing += centre.is_recursive ? 0 : values[event];
  }
}

void bl_costs_add_call(BlCosts *costs, BlCostCentre caller, BlCostCentre callee, double calls,
                       const double *values) {
  Entry *from = entry_for(costs, (Key){caller.process, 0, caller.function});
  Entry *to = entry_for(costs, (Key){caller.process, 0, callee.function});
  Entry *call = entry_for(costs, (Key){caller.process, caller.function, callee.function});
  bool is_inner = callee.is_recursive || from == to;
  bool is_counted_again = caller.is_recursive || (from == to && !callee.is_recursive);
  costs->has_calls = true;
  call->calls += calls;
  to->calls += calls;
  for (guint event = 0; event < costs->events; event++) {
    call->of[event].incoming += is_inner ? 0 : values[event];
    to->of[event].incoming += is_inner ? 0 : values[event];
    from->of[event].outgoing += is_counted_again ? 0 : values[event];
  }
}

void bl_costs_emit(const BlCosts *costs, BlStackFile *file, const uint32_t *profiles) {
  for (guint i = 0; i < costs->entries->len; i++) {
    const Entry *entry = costs->entries->pdata[i];
    for (guint event = 0; event < costs->events; event++) {
      double total = entry->of[event].incoming > 0 ? entry->of[event].incoming : entry->of[event].outgoing;
      BlGraphFigures figures = {profiles[event],
                                entry->key.process,
                                entry->key.caller,
                                entry->key.function,
                                {[BL_MEASURE_OWN] = entry->key.caller ? -1 : entry->of[event].own,
                                 [BL_MEASURE_TOTAL] = MAX(total, entry->of[event].own),
                                 [BL_MEASURE_CALLS] = costs->has_calls ? entry->calls : -1}};
      bl_stack_file_add_to_graph(file, &figures);
    }
  }
}
