#include "core/model/definitions.h"

#include "core/base/hash.h"
#include "core/base/limits.h"

#include <string.h>

const char *const bl_function_kind_names[BL_N_FUNCTION_KINDS] = {"erlang", "native", "suspend", "gc",
                                                                 "thread"};

typedef struct {
  GHashTable *ids; /* value → id */
  GPtrArray *values;
} Table;

struct BlDefinitions {
  GMutex lock;
  Table texts;
  Table functions;
  Table addresses;
  GArray *hints;
  GHashTable *vms;            /* source → BlVm */
  GHashTable *real_functions; /* id → id */
  BlIdSet *strays;
  BlCallTree *call_tree;
  GArray *profiles;
};

static guint hash_function(gconstpointer function) {
  return (guint)bl_hash(function, sizeof(BlFunction));
}

static gboolean equal_functions(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(BlFunction)) == 0;
}

static guint hash_address(gconstpointer address) {
  return (guint)bl_hash(address, sizeof(BlAddress));
}

static gboolean equal_addresses(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(BlAddress)) == 0;
}

static Table new_table(GHashFunc hash, GEqualFunc equal) {
  Table table = {g_hash_table_new(hash, equal), g_ptr_array_new_with_free_func(g_free)};
  g_ptr_array_add(table.values, NULL);
  return table;
}

static void clear_table(Table *table) {
  g_hash_table_unref(table->ids);
  g_ptr_array_unref(table->values);
}

BlDefinitions *bl_definitions_new(void) {
  BlDefinitions *definitions = g_new0(BlDefinitions, 1);
  g_mutex_init(&definitions->lock);
  definitions->texts = new_table(g_str_hash, g_str_equal);
  definitions->functions = new_table(hash_function, equal_functions);
  definitions->addresses = new_table(hash_address, equal_addresses);
  definitions->hints = g_array_new(FALSE, FALSE, sizeof(BlHint));
  definitions->vms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  definitions->real_functions = g_hash_table_new(NULL, NULL);
  definitions->strays = bl_id_set_new();
  definitions->call_tree = bl_call_tree_new();
  definitions->profiles = bl_profiles_new();
  return definitions;
}

void bl_definitions_free(BlDefinitions *definitions) {
  clear_table(&definitions->texts);
  clear_table(&definitions->functions);
  clear_table(&definitions->addresses);
  g_array_unref(definitions->hints);
  g_hash_table_unref(definitions->vms);
  g_hash_table_unref(definitions->real_functions);
  bl_id_set_unref(definitions->strays);
  bl_call_tree_free(definitions->call_tree);
  g_array_unref(definitions->profiles);
  g_mutex_clear(&definitions->lock);
  g_free(definitions);
}

static uint32_t intern(BlDefinitions *definitions, Table *table, const void *value, size_t size) {
  g_mutex_lock(&definitions->lock);
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, value));
  if (id == 0) {
    id = table->values->len;
    g_ptr_array_add(table->values, g_memdup2(value, size));
    g_hash_table_insert(table->ids, table->values->pdata[id], GUINT_TO_POINTER(id));
  }
  g_mutex_unlock(&definitions->lock);
  return id;
}

uint32_t bl_definitions_intern_text(BlDefinitions *definitions, const char *text) {
  return intern(definitions, &definitions->texts, text, strlen(text) + 1);
}

uint32_t bl_definitions_intern_function(BlDefinitions *definitions, BlFunction function) {
  return intern(definitions, &definitions->functions, &function, sizeof function);
}

uint32_t bl_definitions_intern_address(BlDefinitions *definitions, BlAddress address) {
  return intern(definitions, &definitions->addresses, &address, sizeof address);
}

void bl_definitions_add_hint(BlDefinitions *definitions, BlHint hint) {
  g_mutex_lock(&definitions->lock);
  g_array_append_val(definitions->hints, hint);
  g_mutex_unlock(&definitions->lock);
}

void bl_definitions_add_vm(BlDefinitions *definitions, BlVm vm) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  g_hash_table_insert(definitions->vms, GUINT_TO_POINTER(vm.source), g_memdup2(&vm, sizeof vm));
}

void bl_definitions_rename_function(BlDefinitions *definitions, uint32_t id, uint32_t real_id) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  g_hash_table_insert(definitions->real_functions, GUINT_TO_POINTER(id), GUINT_TO_POINTER(real_id));
}

uint32_t bl_definitions_intern_named(BlDefinitions *definitions, BlFunctionKind kind, const char *module,
                                     const char *name) {
  BlFunction function = {.module = bl_definitions_intern_text(definitions, module),
                         .name = bl_definitions_intern_text(definitions, name),
                         .kind = kind};
  return bl_definitions_intern_function(definitions, function);
}

uint32_t bl_definitions_intern_stack(BlDefinitions *definitions, const uint32_t *functions, size_t count) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  uint32_t stack = 0;
  while (count-- > 0)
    stack = bl_call_tree_enter(definitions->call_tree, stack, functions[count], BL_MAX_STACK_DEPTH / 2);
  return stack;
}

uint32_t bl_definitions_intern_profile(BlDefinitions *definitions, const char *name, BlProfileShape shape,
                                       BlUnit unit) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  GArray *profiles = definitions->profiles;
  for (guint i = 0; i < profiles->len; i++) {
    const BlProfile *known = &g_array_index(profiles, BlProfile, i);
    if (known->shape == shape && known->unit == unit && g_str_equal(known->name, name))
      return known->id;
  }
  if (profiles->len == BL_MAX_PROFILES)
    return 0;
  BlProfile profile = {.id = profiles->len + 1, .name = g_strdup(name), .shape = shape, .unit = unit};
  g_array_append_val(profiles, profile);
  return profile.id;
}

void bl_definitions_count_samples(BlDefinitions *definitions, uint32_t profile, double samples) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  g_array_index(definitions->profiles, BlProfile, profile - 1).samples += samples;
}

const char *bl_definitions_get_text(const BlDefinitions *definitions, uint32_t id) {
  return definitions->texts.values->pdata[id];
}

const BlFunction *bl_definitions_get_function(const BlDefinitions *definitions, uint32_t id) {
  return definitions->functions.values->pdata[id];
}

const BlAddress *bl_definitions_get_address(const BlDefinitions *definitions, uint32_t id) {
  return definitions->addresses.values->pdata[id];
}

char *bl_definitions_dup_function_name(const BlDefinitions *definitions, uint32_t id) {
  const BlFunction *function = bl_definitions_get_function(definitions, id);
  if (!function)
    return NULL;
  if (function->kind != BL_FUNCTION_ERLANG)
    return g_strdup(bl_definitions_get_text(definitions, function->name));
  const char *module = bl_definitions_get_text(definitions, function->module);
  const char *shown = bl_atom_as_shown(module);
  return g_strdup_printf("%s%c%s/%u", shown, shown == module ? ':' : '.',
                         bl_definitions_get_text(definitions, function->name), function->arity);
}

uint32_t bl_definitions_text_limit(const BlDefinitions *definitions) {
  return definitions->texts.values->len;
}

uint32_t bl_definitions_function_limit(const BlDefinitions *definitions) {
  return definitions->functions.values->len;
}

uint32_t bl_definitions_address_limit(const BlDefinitions *definitions) {
  return definitions->addresses.values->len;
}

const GArray *bl_definitions_get_hints(const BlDefinitions *definitions) {
  return definitions->hints;
}

const BlVm *bl_definitions_get_vm(const BlDefinitions *definitions, uint32_t source) {
  return g_hash_table_lookup(definitions->vms, GUINT_TO_POINTER(source));
}

BlIdSet *bl_definitions_get_strays(const BlDefinitions *definitions) {
  return definitions->strays;
}

uint32_t bl_definitions_get_real_function(const BlDefinitions *definitions, uint32_t id) {
  uint32_t real_id = GPOINTER_TO_UINT(g_hash_table_lookup(definitions->real_functions, GUINT_TO_POINTER(id)));
  return real_id ? real_id : id;
}

BlCallTree *bl_definitions_get_call_tree(const BlDefinitions *definitions) {
  return definitions->call_tree;
}

const GArray *bl_definitions_get_profiles(const BlDefinitions *definitions) {
  return definitions->profiles;
}
