#include "ui/pages/outline-model.h"

#include "ui/session/discard.h"

struct _BlOutlineModel {
  BlRowCount parent;
  BlSession *session;
  BlOutline *outline;
};

static void selection_model_init(GtkSelectionModelInterface *interface);

G_DEFINE_FINAL_TYPE_WITH_CODE(BlOutlineModel, bl_outline_model, BL_TYPE_ROW_COUNT,
                              G_IMPLEMENT_INTERFACE(GTK_TYPE_SELECTION_MODEL, selection_model_init))

static const uint32_t *actors_of(const BlOutlineRow *row, uint32_t *count) {
  *count = row->fold ? row->fold->count : 1;
  return row->fold ? row->fold->members : &row->actor;
}

static gboolean is_selected(GtkSelectionModel *selection, guint position) {
  BlOutlineModel *model = BL_OUTLINE_MODEL(selection);
  if (position >= g_list_model_get_n_items(G_LIST_MODEL(model)))
    return FALSE;
  uint32_t count = 0;
  const uint32_t *actors = actors_of(bl_outline_row(model->outline, position), &count);
  for (uint32_t i = 0; i < count; i++)
    if (!bl_id_set_has(bl_session_get_selection(model->session), actors[i]))
      return FALSE;
  return TRUE;
}

static void put_rows(BlOutlineModel *model, BlIdSet *chosen, const GtkBitset *rows, bool are_chosen) {
  GtkBitsetIter iterator;
  guint position = 0;
  for (bool more = gtk_bitset_iter_init_first(&iterator, rows, &position);
       more && position < model->outline->rows->len; more = gtk_bitset_iter_next(&iterator, &position)) {
    const BlOutlineRow *row = bl_outline_row(model->outline, position);
    /* In a run of rows, an open fold's members count one by one. */
    if (row->fold && row->is_open && gtk_bitset_get_size(rows) > 1)
      continue;
    uint32_t count = 0;
    const uint32_t *actors = actors_of(row, &count);
    for (uint32_t i = 0; i < count; i++)
      bl_id_set_put(chosen, actors[i], are_chosen);
  }
}

static gboolean set_selection(GtkSelectionModel *selection, GtkBitset *selected, GtkBitset *mask) {
  BlOutlineModel *model = BL_OUTLINE_MODEL(selection);
  guint rows = g_list_model_get_n_items(G_LIST_MODEL(model));
  if (rows == 0)
    return TRUE;
  g_autoptr(GtkBitset) added = gtk_bitset_copy(selected);
  gtk_bitset_intersect(added, mask);
  /* Replacing the selection also drops those whose rows are hidden. */
  bool replaces = gtk_bitset_get_size(mask) >= rows;
  BlIdSet *chosen = bl_id_set_copy(replaces ? NULL : bl_session_get_selection(model->session));
  if (!replaces)
    put_rows(model, chosen, mask, false);
  put_rows(model, chosen, added, true);
  bl_session_take_selection(model->session, chosen);
  const BlOutlineRow *only =
      gtk_bitset_get_size(added) == 1 ? bl_outline_row(model->outline, gtk_bitset_get_minimum(added)) : NULL;
  if (only && !only->fold)
    bl_session_set_focus(model->session, only->actor);
  return TRUE;
}

static gboolean select_all(GtkSelectionModel *selection) {
  BlOutlineModel *model = BL_OUTLINE_MODEL(selection);
  if (model->outline)
    bl_session_take_selection(model->session, bl_id_set_ref(model->outline->listed_set));
  return TRUE;
}

static void selection_model_init(GtkSelectionModelInterface *interface) {
  interface->is_selected = is_selected;
  interface->set_selection = set_selection;
  interface->select_all = select_all;
}

static void follow_session(BlOutlineModel *model, BlChange change) {
  guint rows = g_list_model_get_n_items(G_LIST_MODEL(model));
  if (change & BL_CHANGE_SELECTION && rows > 0)
    gtk_selection_model_selection_changed(GTK_SELECTION_MODEL(model), 0, rows);
}

BlOutlineModel *bl_outline_model_new(BlSession *session) {
  BlOutlineModel *model = g_object_new(BL_TYPE_OUTLINE_MODEL, NULL);
  model->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), model, G_CONNECT_SWAPPED);
  return model;
}

BlOutline *bl_outline_model_get(BlOutlineModel *model) {
  return model->outline;
}

void bl_outline_model_take(BlOutlineModel *model, BlOutline *outline) {
  BlOutline *old = model->outline;
  model->outline = outline;
  bl_row_count_set(BL_ROW_COUNT(model), outline->rows->len);
  follow_session(model, BL_CHANGE_SELECTION);
  BL_DISCARD(&old, bl_outline_unref);
}

static void finalize(GObject *object) {
  BlOutlineModel *model = BL_OUTLINE_MODEL(object);
  BL_DISCARD(&model->outline, bl_outline_unref);
  g_object_unref(model->session);
  G_OBJECT_CLASS(bl_outline_model_parent_class)->finalize(object);
}

static void bl_outline_model_class_init(BlOutlineModelClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void bl_outline_model_init(BlOutlineModel *model) {
}
