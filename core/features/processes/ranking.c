#include "core/features/processes/ranking.h"

#include <string.h>

static const char *text_for(BlSortKey key, const BlActorList *actor_list, const BlActor *actor) {
  switch (key) {
  case BL_SORT_NAME:
    return bl_actor_title(actor) == actor->pid ? NULL : bl_actor_title(actor);
  case BL_SORT_ENTRY:
    return actor->entry;
  case BL_SORT_PARENT:
    return actor->parent ? bl_actor_title(&actor_list->actors[actor->parent]) : actor->parent_pid;
  default:
    return actor->exit_reason;
  }
}

static int64_t number_for(BlSortKey key, const BlActor *actor, const int64_t *figures, int64_t lifetime_ns) {
  static const BlFigure plain[] = {
      [BL_SORT_BUSY] = BL_FIGURE_RUNNING_NS,  [BL_SORT_RUNNABLE] = BL_FIGURE_RUNNABLE_NS,
      [BL_SORT_ACTIVE] = BL_FIGURE_ACTIVE_NS, [BL_SORT_WAITING] = BL_FIGURE_WAITING_NS,
      [BL_SORT_GC] = BL_FIGURE_GC_NS,         [BL_SORT_MIGRATIONS] = BL_FIGURE_MIGRATIONS,
      [BL_SORT_SENT] = BL_FIGURE_SENT,        [BL_SORT_RECEIVED] = BL_FIGURE_RECEIVED};
  switch (key) {
  case BL_SORT_PID:
    return actor->id;
  case BL_SORT_START:
    return actor->start_ns + 1; /* One that was already there comes first. */
  case BL_SORT_LIFETIME:
    return lifetime_ns;
  case BL_SORT_SENT_MEAN:
    return bl_mean(figures[BL_FIGURE_SENT_BYTES], figures[BL_FIGURE_SENT]);
  case BL_SORT_RECEIVED_MEAN:
    return bl_mean(figures[BL_FIGURE_RECEIVED_BYTES], figures[BL_FIGURE_RECEIVED]);
  default:
    return figures[plain[key]];
  }
}

BlRanked bl_rank(BlSortKey key, const BlActorList *actor_list, const BlActor *actor, const BlFigures *figures,
                 int64_t lifetime_ns, uint32_t item) {
  BlRanked ranked = {.item = item};
  if (key >= BL_SORT_NAME && key <= BL_SORT_EXIT_REASON) {
    ranked.text = text_for(key, actor_list, actor);
    ranked.number = ranked.text ? 0 : BL_UNKNOWN;
  } else {
    ranked.number = number_for(key, actor, figures->of, lifetime_ns);
  }
  if (key == BL_SORT_BUSY)
    ranked.tie_break = figures->of[BL_FIGURE_ACTIVE_NS];
  return ranked;
}

static int compare_ranked(gconstpointer first, gconstpointer second, gpointer is_descending) {
  const BlRanked *a = first;
  const BlRanked *b = second;
  if ((a->number == BL_UNKNOWN) != (b->number == BL_UNKNOWN))
    return a->number == BL_UNKNOWN ? 1 : -1;
  int order = a->text == b->text ? BL_COMPARE(a->number, b->number) : g_ascii_strcasecmp(a->text, b->text);
  order = order ? order : BL_COMPARE(a->tie_break, b->tie_break);
  if (order == 0)
    return BL_COMPARE(a->item, b->item);
  return is_descending ? -order : order;
}

void bl_ranking_sort(BlRanked *items, size_t count, bool is_descending) {
  g_qsort_with_data(items, (int)count, sizeof *items, compare_ranked, GINT_TO_POINTER(is_descending));
}
