#include "core/findings/survey.h"

#include "core/findings/hot-spots.h"

enum { NAMED = 3 };

typedef struct {
  int64_t amount;
  char *name;
} Item;

static void clear_item(gpointer item) {
  g_free(((Item *)item)->name);
}

static int compare_items(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Item *)b)->amount, ((const Item *)a)->amount);
}

static GArray *new_items(void) {
  GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
  g_array_set_clear_func(items, clear_item);
  return items;
}

static void add_largest(GPtrArray *sentences, const char *start, GArray *items, BlText (*format)(int64_t)) {
  g_array_sort(items, compare_items);
  GString *text = g_string_new(start);
  guint count = MIN(items->len, NAMED);
  for (guint i = 0; i < count; i++) {
    const Item *item = &g_array_index(items, Item, i);
    g_string_append_printf(text, "%s%s (%s)",
                           i == 0          ? " "
                           : i + 1 < count ? ", "
                                           : " and ",
                           item->name, format(item->amount).text);
  }
  char *sentence = g_string_free(g_string_append_c(text, '.'), count == 0);
  if (sentence)
    g_ptr_array_add(sentences, sentence);
}

/* By function where there are samples, and else by role. */
static void add_time(const BlRangeSummary *summary, GPtrArray *sentences, bool is_blocked) {
  g_auto(BlHotSpots) spots =
      bl_hot_spots_find(summary, is_blocked ? BL_BLOCKED_PROFILE : BL_CPU_PROFILE, NULL, summary->range);
  g_autoptr(GArray) items = new_items();
  for (guint i = 0; i < MIN(spots.list->len, NAMED); i++) {
    BlHotSpot spot = g_array_index(spots.list, BlHotSpot, i);
    g_array_append_vals(items, &(Item){spot.weight_ns, g_strdup(bl_hot_spot_name(summary, spot))}, 1);
  }
  for (uint32_t role = 1; spots.list->len == 0 && role < summary->roles->all->len; role++) {
    int64_t time_ns = is_blocked ? summary->of_role[role].blocked_ns : summary->of_role[role].running_ns;
    if (time_ns > 0)
      g_array_append_vals(items, &(Item){time_ns, g_strdup(bl_summary_name_role(summary, role))}, 1);
  }
  static const char *const starts[2][2] = {
      {"The most running time was that of", "The most CPU time went to"},
      {"The longest waits for answers were those of", "The longest waits were in"}};
  add_largest(sentences, starts[is_blocked][spots.list->len > 0], items, bl_format_duration);
}

void bl_survey_add(const BlRangeSummary *summary, GPtrArray *sentences) {
  add_time(summary, sentences, false);
  add_time(summary, sentences, true);
  g_autoptr(GArray) items = new_items();
  for (guint i = 0; i < summary->holders->list->len; i++) {
    const BlHolder *holder = summary->holders->list->pdata[i];
    if (holder->kind <= BL_HOLDER_PERSISTENT_TERMS)
      g_array_append_vals(items, &(Item){holder->bytes, bl_holder_dup_phrase(holder, summary->actor_list)},
                          1);
  }
  add_largest(sentences, "The largest holders of memory are", items, bl_format_bytes);
}
