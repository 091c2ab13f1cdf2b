#include "ui/window/locate.h"

#include "core/views/targets.h"

typedef struct {
  const char *pattern;
  GtkWidget *root;
  GVariantBuilder found;
} Search;

/* `part` is in the widget's own coordinates. */
static bool offer(Search *search, const char *name, GtkWidget *widget, BlRect part) {
  double x = 0, y = 0, frame_x = 0, frame_y = 0;
  if (!name || !g_pattern_match_simple(search->pattern, name) ||
      !gtk_widget_translate_coordinates(widget, search->root, part.x, part.y, &x, &y))
    return false;
  gtk_native_get_surface_transform(GTK_NATIVE(search->root), &frame_x, &frame_y);
  g_variant_builder_add(&search->found, "(siiii)", name, (int)(x + frame_x), (int)(y + frame_y),
                        (int)part.width, (int)part.height);
  return true;
}

static char *dup_target_name(BlSession *session, BlHit hit) {
  static const char *const kinds[] = {
      [BL_HIT_ACTOR] = "lane",        [BL_HIT_TICK_BOX] = "tick", [BL_HIT_LINK] = "link",
      [BL_HIT_FOLD] = "fold",         [BL_HIT_BRANCH] = "branch", [BL_HIT_SECTION] = "section",
      [BL_HIT_FUNCTION] = "function", [BL_HIT_STACK] = "stack",   [BL_HIT_PAIR] = "pair",
      [BL_HIT_SERIES] = "series",     [BL_HIT_PIN] = "pin",       [BL_HIT_FINDING] = "finding",
      [BL_HIT_BOOKMARK] = "bookmark", [BL_HIT_ROUTE] = "route",   [BL_HIT_REQUEST] = "request",
      [BL_HIT_HOLDER] = "holder",     [BL_HIT_MORE] = "more"};
  const BlRangeFigures *figures = bl_session_get_figures(session);
  const BlCode *code = bl_session_get_code(session);
  if (bl_hit_is_of_actor(hit) && figures && hit.id < figures->actor_list->limit)
    return g_strjoin(" ", kinds[hit.kind], figures->actor_list->actors[hit.id].pid, NULL);
  if (hit.kind == BL_HIT_FUNCTION && code && hit.id < code->function_limit)
    return g_strjoin(" ", kinds[hit.kind], code->functions[hit.id].name, NULL);
  return g_strdup_printf("%s %u", kinds[hit.kind], hit.id);
}

static void search_canvas(Search *search, BlCanvas *canvas) {
  BlViewRequest request = bl_canvas_get_request(canvas);
  BlTimeAxis axis;
  g_autofree char *axis_name = g_strconcat("axis ", bl_canvas_get_view(canvas)->name, NULL);
  if (bl_canvas_get_axis(canvas, &axis))
    offer(search, axis_name, GTK_WIDGET(canvas), (BlRect){axis.x, 0, axis.width, request.viewport.height});
  if (!request.previous || !request.previous->class->hit)
    return;
  g_autoptr(GArray) targets = bl_targets_list(request.previous, &request.viewport, NULL);
  for (guint i = 0; i < targets->len; i++) {
    const BlTarget *target = &g_array_index(targets, BlTarget, i);
    g_autofree char *name = dup_target_name(bl_canvas_get_session(canvas), target->hit);
    offer(search, name, GTK_WIDGET(canvas), target->bounds);
  }
}

static void search_widget(Search *search, GtkWidget *widget) {
  if (!gtk_widget_get_mapped(widget))
    return;
  const char *names[] = {GTK_IS_LABEL(widget) ? gtk_label_get_text(GTK_LABEL(widget)) : NULL,
                         GTK_IS_INSCRIPTION(widget) ? gtk_inscription_get_text(GTK_INSCRIPTION(widget))
                                                    : NULL,
                         gtk_widget_get_tooltip_text(widget),
                         gtk_buildable_get_buildable_id(GTK_BUILDABLE(widget)), gtk_widget_get_name(widget)};
  BlRect whole = {0, 0, gtk_widget_get_width(widget), gtk_widget_get_height(widget)};
  for (size_t i = 0; i < G_N_ELEMENTS(names) && !offer(search, names[i], widget, whole);)
    i++;
  if (BL_IS_CANVAS(widget))
    search_canvas(search, BL_CANVAS(widget));
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child))
    search_widget(search, child);
}

static GtkWidget *find_topmost(GtkWindow *window) {
  g_autoptr(GList) windows = gtk_window_list_toplevels();
  for (const GList *other = windows; other; other = other->next)
    if (gtk_window_get_transient_for(other->data) == window && gtk_widget_get_mapped(other->data))
      return find_topmost(other->data);
  return GTK_WIDGET(window);
}

static void locate(GSimpleAction *action, GVariant *pattern, gpointer window) {
  Search search = {.pattern = g_variant_get_string(pattern, NULL), .root = find_topmost(window)};
  g_variant_builder_init(&search.found, G_VARIANT_TYPE("a(siiii)"));
  search_widget(&search, search.root);
  g_simple_action_set_state(action, g_variant_builder_end(&search.found));
}

void bl_locate_action_add(BlWindow *window) {
  static const GActionEntry entry = {
      .name = "locate", .activate = locate, .parameter_type = "s", .state = "@a(siiii) []"};
  g_action_map_add_action_entries(G_ACTION_MAP(window), &entry, 1, window);
}
