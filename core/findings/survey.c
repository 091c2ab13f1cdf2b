#include "core/findings/survey.h"

#include "core/findings/hot-spots.h"

enum { TOLD = 3, LEAST_OF_THE_VM = 10 * 1000 * 1000 /* bytes */ };

static void clear_item(gpointer item) {
  g_free(((BlTopItem *)item)->name);
}

static int compare_items(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlTopItem *)b)->amount, ((const BlTopItem *)a)->amount);
}

/* Counts the amount, and gives whether it is among the largest so far. */
static bool count(BlTopList *list, int64_t amount) {
  list->total = bl_add_weights(list->total, MAX(amount, 0));
  return amount > (list->items->len < BL_TOP_LENGTH
                       ? 0
                       : g_array_index(list->items, BlTopItem, BL_TOP_LENGTH - 1).amount);
}

static void keep(BlTopList *list, const char *name, BlTopItem item) {
  item.name = bl_dup_readable(name);
  g_array_sort(g_array_append_val(list->items, item), compare_items);
  g_array_set_size(list->items, MIN(list->items->len, BL_TOP_LENGTH));
}

static void list_hot_spots(BlTopList *list, const BlRangeSummary *summary, const BlHotSpots *spots,
                           const char *profile) {
  list->profile = spots->list->len > 0 ? g_intern_string(profile) : NULL;
  for (guint i = 0; i < spots->list->len; i++) {
    BlHotSpot spot = g_array_index(spots->list, BlHotSpot, i);
    if (count(list, spot.weight_ns))
      keep(list, bl_hot_spot_name(summary, spot),
           (BlTopItem){.amount = spot.weight_ns, .function = bl_hot_spot_own_function(summary->code, spot)});
  }
}

static bool is_of_the_user(const BlRangeSummary *summary, const BlRoleSummary *role) {
  return !bl_id_set_has(summary->actor_list->of_the_vm, role->busiest);
}

static bool is_mostly_unsplit(const BlRangeSummary *summary) {
  double lead_ns = 0;
  for (const BlRoleSummary *role = summary->of_role + 1; role < summary->of_role + summary->roles->all->len;
       role++)
    if (is_of_the_user(summary, role))
      lead_ns += (double)(bl_role_is_unsplit(role) ? role->running_ns : -role->running_ns);
  return lead_ns > 0;
}

static int64_t time_of(const BlTopList *list, const BlRoleSummary *role, BlTopKind kind) {
  if (kind == BL_TOP_WAITS)
    return role->awaited_ns;
  return role->running_ns + (list->is_active ? role->queued_ns : -role->unsplit_ns);
}

static void list_roles(BlTopList *list, const BlRangeSummary *summary, BlTopKind kind) {
  list->is_active = kind == BL_TOP_CPU && is_mostly_unsplit(summary);
  for (uint32_t id = 1; id < summary->roles->all->len; id++) {
    const BlRoleSummary *role = &summary->of_role[id];
    int64_t time_ns = time_of(list, role, kind);
    if (is_of_the_user(summary, role) && count(list, time_ns))
      keep(list, bl_summary_name_role(summary, id), (BlTopItem){.amount = time_ns, .process = role->busiest});
  }
}

static void list_time(BlTopList *list, const BlRangeSummary *summary) {
  g_auto(BlHotSpots) spots = bl_hot_spots_find(summary, BL_CPU_PROFILE, NULL, summary->range);
  list_hot_spots(list, summary, &spots, BL_CPU_PROFILE);
  if (list->items->len == 0)
    list_roles(list, summary, BL_TOP_CPU);
}

/* Whom processes waited for says most. The samples also have idle waits, such as for a socket's next request.
 */
static void list_waits(BlTopList *list, const BlRangeSummary *summary) {
  list_roles(list, summary, BL_TOP_WAITS);
  if (list->items->len > 0)
    return;
  g_auto(BlHotSpots) spots = bl_hot_spots_find(summary, BL_BLOCKED_PROFILE, NULL, summary->range);
  list_hot_spots(list, summary, &spots, BL_BLOCKED_PROFILE);
}

/* The holder's own name comes first, since a list has little room. */
static char *dup_short_name(const BlHolder *holder) {
  const char *name = holder->name;
  return holder->kind == BL_HOLDER_TABLE
             ? g_strconcat("the table ", name, NULL)
             : g_strconcat(name, holder->kind == BL_HOLDER_BINARIES ? "’s binaries" : NULL, NULL);
}

static void list_holders(BlSurvey *survey, const BlRangeSummary *summary) {
  BlTopList *list = &survey->lists[BL_TOP_MEMORY];
  for (guint i = 0; i < summary->holders->list->len; i++) {
    const BlHolder *holder = summary->holders->list->pdata[i];
    if (holder->kind == BL_HOLDER_TABLE)
      g_ptr_array_add(survey->tables, g_strdup(holder->name));
    bool is_of_the_vm =
        bl_id_set_has(summary->actor_list->of_the_vm, holder->process) && holder->bytes < LEAST_OF_THE_VM;
    if (holder->kind > BL_HOLDER_PERSISTENT_TERMS || is_of_the_vm || !count(list, holder->bytes))
      continue;
    g_autofree char *phrase = dup_short_name(holder);
    keep(list, phrase,
         (BlTopItem){.amount = holder->bytes, .growth = holder->growth_bytes, .process = holder->process});
  }
}

BlSurvey bl_survey_take(const BlRangeSummary *summary) {
  BlSurvey survey = {.tables = g_ptr_array_new_with_free_func(g_free)};
  for (BlTopKind kind = 0; kind < BL_N_TOP_LISTS; kind++) {
    survey.lists[kind].items = g_array_new(FALSE, FALSE, sizeof(BlTopItem));
    g_array_set_clear_func(survey.lists[kind].items, clear_item);
  }
  if (!summary)
    return survey;
  list_time(&survey.lists[BL_TOP_CPU], summary);
  list_waits(&survey.lists[BL_TOP_WAITS], summary);
  list_holders(&survey, summary);
  survey.routes = bl_routes_ref(summary->routes);
  return survey;
}

void bl_survey_clear(BlSurvey *survey) {
  for (BlTopKind kind = 0; kind < BL_N_TOP_LISTS; kind++)
    g_array_unref(survey->lists[kind].items);
  g_clear_pointer(&survey->routes, bl_routes_unref);
  g_ptr_array_unref(survey->tables);
}

void bl_survey_tell(const BlSurvey *survey, GPtrArray *sentences) {
  static const char *const starts[BL_N_TOP_LISTS][2] = {
      {"The most running time was that of", "The most CPU time went to"},
      {"The longest waits were for", "The longest waits were in"},
      {"The largest holders of memory are"}};
  for (BlTopKind kind = 0; kind < BL_N_TOP_LISTS; kind++) {
    const BlTopList *list = &survey->lists[kind];
    guint told = MIN(list->items->len, TOLD);
    g_autoptr(GString) text = g_string_new(list->is_active ? "The most time running or queued was that of"
                                                           : starts[kind][list->profile != NULL]);
    for (guint i = 0; i < told; i++) {
      const BlTopItem *item = &g_array_index(list->items, BlTopItem, i);
      g_string_append_printf(
          text, "%s%s (%s)",
          i == 0         ? " "
          : i + 1 < told ? ", "
                         : " and ",
          item->name, (kind == BL_TOP_MEMORY ? bl_format_bytes : bl_format_duration)(item->amount).text);
    }
    if (told > 0)
      g_ptr_array_add(sentences, g_strconcat(text->str, ".", NULL));
  }
}
