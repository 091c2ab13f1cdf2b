#include "ui/widgets/row-count.h"

/* GTK makes widgets for its first 200 rows at once, seen or not, which would hold up the window. */
enum { ROWS_WITH_WIDGETS = 220, ROWS_AT_ONCE = 10, STEP_MS = 15 };

typedef struct {
  guint count;
  guint wanted;
  guint timer;
} BlRowCountPrivate;

static void list_model_init(GListModelInterface *interface);

G_DEFINE_TYPE_WITH_CODE(BlRowCount, bl_row_count, G_TYPE_OBJECT,
                        G_ADD_PRIVATE(BlRowCount) G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

static GType get_item_type(GListModel *list) {
  return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *list) {
  return ((BlRowCountPrivate *)bl_row_count_get_instance_private(BL_ROW_COUNT(list)))->count;
}

static gpointer get_item(GListModel *list, guint position) {
  return position < get_n_items(list) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface) {
  interface->get_item_type = get_item_type;
  interface->get_n_items = get_n_items;
  interface->get_item = get_item;
}

static gboolean approach(gpointer rows) {
  BlRowCountPrivate *own = bl_row_count_get_instance_private(rows);
  guint before = own->count;
  guint count = before < ROWS_WITH_WIDGETS ? MIN(own->wanted, before + ROWS_AT_ONCE) : own->wanted;
  own->timer =
      count < own->wanted ? g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, STEP_MS, approach, rows, NULL) : 0;
  guint kept = MIN(before, count);
  own->count = count;
  if (before != count)
    g_list_model_items_changed(G_LIST_MODEL(rows), kept, before - kept, count - kept);
  return G_SOURCE_REMOVE;
}

void bl_row_count_set(BlRowCount *rows, guint count) {
  BlRowCountPrivate *own = bl_row_count_get_instance_private(rows);
  own->wanted = count;
  g_clear_handle_id(&own->timer, g_source_remove);
  approach(rows);
}

static void finalize(GObject *object) {
  BlRowCountPrivate *own = bl_row_count_get_instance_private(BL_ROW_COUNT(object));
  g_clear_handle_id(&own->timer, g_source_remove);
  G_OBJECT_CLASS(bl_row_count_parent_class)->finalize(object);
}

static void bl_row_count_class_init(BlRowCountClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void bl_row_count_init(BlRowCount *rows) {
}
