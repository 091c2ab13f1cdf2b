#include "core/model/definitions.h"

#include "core/base/hash.h"
#include "core/base/limits.h"

#include <string.h>

const char *const bl_function_kind_names[BL_N_FUNCTION_KINDS] = {"erlang", "native", "suspend", "gc",
                                                                 "thread"};

typedef struct {
  GHashTable *ids; /* value → id */
  GPtrArray *values;
  GArray *free_ids; /* uint32_t */
} Table;

struct BlDefinitions {
  GMutex lock;
  Table texts;
  Table functions;
  Table addresses;
  GArray *hints;
  GHashTable *vms;            /* source → BlVm */
  GHashTable *real_functions; /* id → id */
  BlIdSet *unwanted;
  BlCallTree *call_tree;
  GArray *profiles;
};

BlHint bl_hint_from_event(const BlEvent *event) {
  switch (event->kind) {
  case BL_EVENT_SPAWNED:
  case BL_EVENT_OPEN:
    return (BlHint){event->subject, .entry = event->function, .kind = event->text, .parent = event->peer};
  case BL_EVENT_REGISTER:
    return (BlHint){event->subject, .name = event->text};
  case BL_EVENT_LABEL:
    return event->label.is_child_id ? (BlHint){event->subject, .child_id = event->text}
                                    : (BlHint){event->subject, .label = event->text};
  default:
    return (BlHint){0};
  }
}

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
  Table table = {g_hash_table_new(hash, equal), g_ptr_array_new_with_free_func(g_free),
                 g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  g_ptr_array_add(table.values, NULL);
  return table;
}

static void clear_table(Table *table) {
  g_hash_table_unref(table->ids);
  g_ptr_array_unref(table->values);
  g_array_unref(table->free_ids);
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
  definitions->unwanted = bl_id_set_new();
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
  bl_id_set_unref(definitions->unwanted);
  bl_call_tree_free(definitions->call_tree);
  g_array_unref(definitions->profiles);
  g_mutex_clear(&definitions->lock);
  g_free(definitions);
}

static void copy_table(Table *copy, const Table *table, size_t size) {
  for (guint id = 1; id < table->values->len; id++) {
    const void *value = table->values->pdata[id];
    g_ptr_array_add(copy->values, size ? g_memdup2(value, size) : g_strdup(value));
    g_hash_table_insert(copy->ids, copy->values->pdata[id], GUINT_TO_POINTER(id));
  }
}

static void copy_entry(gpointer key, gpointer value, gpointer copy) {
  g_hash_table_insert(copy, key, value);
}

static void copy_vm(gpointer source, gpointer vm, gpointer copy) {
  g_hash_table_insert(copy, source, g_memdup2(vm, sizeof(BlVm)));
}

BlDefinitions *bl_definitions_copy(BlDefinitions *definitions) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&definitions->lock);
  BlDefinitions *copy = bl_definitions_new();
  copy_table(&copy->texts, &definitions->texts, 0);
  copy_table(&copy->functions, &definitions->functions, sizeof(BlFunction));
  copy_table(&copy->addresses, &definitions->addresses, sizeof(BlAddress));
  g_array_append_vals(copy->hints, definitions->hints->data, definitions->hints->len);
  g_hash_table_foreach(definitions->vms, copy_vm, copy->vms);
  g_hash_table_foreach(definitions->real_functions, copy_entry, copy->real_functions);
  bl_id_set_unref(copy->unwanted);
  copy->unwanted = bl_id_set_copy(definitions->unwanted);
  bl_call_tree_free(copy->call_tree);
  copy->call_tree = bl_call_tree_copy(definitions->call_tree);
  for (guint i = 0; i < definitions->profiles->len; i++) {
    BlProfile profile = g_array_index(definitions->profiles, BlProfile, i);
    profile.name = g_strdup(profile.name);
    g_array_append_val(copy->profiles, profile);
  }
  return copy;
}

static uint32_t take_id(Table *table) {
  if (table->free_ids->len == 0) {
    g_ptr_array_add(table->values, NULL);
    return table->values->len - 1;
  }
  uint32_t id = g_array_index(table->free_ids, uint32_t, table->free_ids->len - 1);
  g_array_set_size(table->free_ids, table->free_ids->len - 1);
  return id;
}

static uint32_t intern(BlDefinitions *definitions, Table *table, const void *value, size_t size) {
  g_mutex_lock(&definitions->lock);
  uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, value));
  if (id == 0) {
    id = take_id(table);
    g_free(table->values->pdata[id]);
    table->values->pdata[id] = g_memdup2(value, size);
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

void bl_definitions_remove_vm(BlDefinitions *definitions, uint32_t source) {
  g_hash_table_remove(definitions->vms, GUINT_TO_POINTER(source));
}

static guint hash_hint(gconstpointer hint) {
  return (guint)bl_hash(hint, sizeof(BlHint));
}

static gboolean equal_hints(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(BlHint)) == 0;
}

/* Of equal hints, the last stays. */
static void keep_hints(BlDefinitions *definitions, BlIdSet *kept) {
  g_autoptr(GArray) all = definitions->hints;
  g_autoptr(GHashTable) last = g_hash_table_new(hash_hint, equal_hints);
  definitions->hints = g_array_new(FALSE, FALSE, sizeof(BlHint));
  for (guint i = 0; i < all->len; i++)
    if (bl_id_set_has(kept, g_array_index(all, BlHint, i).address))
      g_hash_table_add(last, &g_array_index(all, BlHint, i));
  for (guint i = 0; i < all->len; i++) {
    const BlHint *hint = &g_array_index(all, BlHint, i);
    if (g_hash_table_lookup(last, hint) != hint)
      continue;
    g_array_append_vals(definitions->hints, hint, 1);
    bl_id_set_put(kept, hint->parent, hint->parent != 0);
  }
}

static void keep_vm(gpointer source, gpointer vm, gpointer kept) {
  bl_id_set_put(kept, ((const BlVm *)vm)->address, true);
}

void bl_definitions_keep_addresses(BlDefinitions *definitions, BlIdSet *kept) {
  keep_hints(definitions, kept);
  g_hash_table_foreach(definitions->vms, keep_vm, kept);
  Table *table = &definitions->addresses;
  for (uint32_t id = 1; id < table->values->len; id++) {
    BlAddress *address = table->values->pdata[id];
    if (bl_id_set_has(kept, id) || address->kind == BL_ADDRESS_UNUSED)
      continue;
    g_hash_table_remove(table->ids, address);
    *address = (BlAddress){.kind = BL_ADDRESS_UNUSED};
    g_array_append_val(table->free_ids, id);
  }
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
  const char *name = bl_definitions_get_text(definitions, function->name);
  if (function->kind != BL_FUNCTION_ERLANG || g_str_has_prefix(name, BL_ANONYMOUS_PREFIX))
    return g_strdup(name);
  const char *module = bl_definitions_get_text(definitions, function->module);
  const char *shown = bl_atom_as_shown(module);
  return g_strdup_printf("%s%c%s/%u", shown, shown == module ? ':' : '.', name, function->arity);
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

BlIdSet *bl_definitions_get_unwanted(const BlDefinitions *definitions) {
  return definitions->unwanted;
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
