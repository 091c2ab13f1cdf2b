#include "ui/widgets/row-count.h"

typedef struct {
  guint count;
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

void bl_row_count_set(BlRowCount *rows, guint count) {
  BlRowCountPrivate *own = bl_row_count_get_instance_private(rows);
  guint before = own->count;
  guint kept = MIN(before, count);
  own->count = count;
  if (before != count)
    g_list_model_items_changed(G_LIST_MODEL(rows), kept, before - kept, count - kept);
}

static void bl_row_count_class_init(BlRowCountClass *class) {
}

static void bl_row_count_init(BlRowCount *rows) {
}
