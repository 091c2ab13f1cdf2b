#include "ui/widgets/column-table.h"

#include "ui/widgets/context-menu.h"
#include "ui/widgets/look.h"

enum { INDENT = 9, DEEPEST_INDENT = 10 };

/* Shared by the view and its factories, which outlast it. */
typedef struct {
  const BlTableDelegate *delegate;
  gpointer owner;
  GHashTable *bound_items; /* GtkListItem → its key */
  bool is_adding;
  bool offers_menu;
} Table;

static void clear_table(gpointer table) {
  g_hash_table_unref(((Table *)table)->bound_items);
}

static void release_table(gpointer table) {
  g_rc_box_release_full(table, clear_table);
}

static Table *table_of(gpointer object) {
  return g_object_get_data(object, "table");
}

static guint key_of(gpointer object) {
  return GPOINTER_TO_UINT(g_object_get_data(object, "key"));
}

static void show_item(gpointer item, gpointer key, gpointer data) {
  const Table *table = data;
  table->delegate->show_cell(table->owner, gtk_list_item_get_child(item), GPOINTER_TO_UINT(key),
                             gtk_list_item_get_position(item));
}

static void open_menu(GtkGestureClick *gesture, int presses, double x, double y, GtkListItem *item) {
  GtkWidget *cell = gtk_list_item_get_child(item);
  GtkWidget *view = gtk_widget_get_ancestor(cell, GTK_TYPE_COLUMN_VIEW);
  if (!table_of(view)->offers_menu)
    return;
  gtk_selection_model_select_item(gtk_column_view_get_model(GTK_COLUMN_VIEW(view)),
                                  gtk_list_item_get_position(item), TRUE);
  bl_context_menu_open(cell, x, y);
}

void bl_column_table_offer_menu(GtkColumnView *view) {
  table_of(view)->offers_menu = true;
}

static void set_up_item(GtkListItemFactory *factory, GtkListItem *item) {
  /* In GTK 4.8 a click goes to the cell and then to its row, so Ctrl+click would toggle twice. */
  gtk_list_item_set_selectable(item, FALSE);
  gtk_list_item_set_activatable(item, FALSE);
  gtk_list_item_set_child(item,
                          table_of(factory)->delegate->new_cell(table_of(factory)->owner, key_of(factory)));
  GtkGesture *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  g_signal_connect_object(click, "pressed", G_CALLBACK(open_menu), item, 0);
  gtk_widget_add_controller(gtk_list_item_get_child(item), GTK_EVENT_CONTROLLER(click));
}

static void bind_item(GtkListItemFactory *factory, GtkListItem *item) {
  g_hash_table_insert(table_of(factory)->bound_items, item, GUINT_TO_POINTER(key_of(factory)));
  show_item(item, GUINT_TO_POINTER(key_of(factory)), table_of(factory));
}

static void unbind_item(GtkListItemFactory *factory, GtkListItem *item) {
  g_hash_table_remove(table_of(factory)->bound_items, item);
}

/* GTK 4.8 cannot say which column sorts. So a column's sorter only writes its key on what it is asked to
 * compare, and answers the way that puts text in order and the largest figures first. */
static int report_key(gconstpointer probe, gconstpointer other, gpointer data) {
  const BlTableColumn *spec = data;
  g_object_set_data((GObject *)probe, "key", GUINT_TO_POINTER(spec->key));
  return spec->is_figure ? 1 : -1;
}

static void follow_header(GtkColumnView *view, GtkSorterChange change, GtkSorter *sorter) {
  const Table *table = table_of(view);
  g_autoptr(GObject) probe = g_object_new(G_TYPE_OBJECT, NULL);
  g_autoptr(GObject) other = g_object_new(G_TYPE_OBJECT, NULL);
  GtkOrdering order = gtk_sorter_compare(sorter, probe, other);
  /* The view drops its columns, and so its sorters, while it is being disposed of. */
  if (!table->is_adding && table->delegate->sort && gtk_widget_get_root(GTK_WIDGET(view)))
    table->delegate->sort(table->owner, key_of(probe), order == GTK_ORDERING_LARGER);
}

/* While there are no rows, the focus stops at the scrolled window around them, where the arrows do nothing.
 */
static void focus_first_rows(GtkWidget *view, guint position, guint removed, guint added) {
  GtkWidget *parent = gtk_widget_get_parent(view);
  if (position == 0 && added > 0 && parent && gtk_widget_is_focus(parent))
    gtk_widget_child_focus(view, GTK_DIR_TAB_FORWARD);
}

GtkColumnView *bl_column_table_new(GtkSelectionModel *model, const BlTableDelegate *delegate,
                                   gpointer owner) {
  GtkColumnView *view = GTK_COLUMN_VIEW(gtk_column_view_new(model));
  Table *table = g_rc_box_new(Table);
  *table = (Table){delegate, owner, .bound_items = g_hash_table_new(NULL, NULL)};
  g_object_set_data_full(G_OBJECT(view), "table", table, release_table);
  gtk_widget_add_css_class(GTK_WIDGET(view), "data-table");
  g_signal_connect_object(gtk_column_view_get_sorter(view), "changed", G_CALLBACK(follow_header), view,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(model, "items-changed", G_CALLBACK(focus_first_rows), view,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  return view;
}

static int measure_text(GtkWidget *widget, const char *text, double scale, PangoWeight weight) {
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
  g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes, pango_attr_scale_new(scale));
  pango_attr_list_insert(attributes, pango_attr_weight_new(weight));
  pango_layout_set_attributes(layout, attributes);
  int width = 0;
  pango_layout_get_pixel_size(layout, &width, NULL);
  return width;
}

/* Fixed widths spare GTK from measuring every cell. The factors follow the font sizes in style.css. */
static int choose_width(GtkWidget *owner, const BlTableColumn *spec) {
  enum { CELL_PADDING = 16, HEADING_PADDING = 31 };
  return MAX(measure_text(owner, spec->typical, 0.85, PANGO_WEIGHT_NORMAL) + CELL_PADDING,
             measure_text(owner, spec->title, 0.82, PANGO_WEIGHT_BOLD) + HEADING_PADDING);
}

/* GTK 4.8 has no way to align a heading but through its widgets. */
static void style_as_figure(GtkColumnView *view) {
  GtkWidget *heading = gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(view)));
  if (heading && gtk_widget_get_first_child(heading)) {
    gtk_widget_add_css_class(heading, "figure");
    gtk_widget_set_halign(gtk_widget_get_first_child(heading), GTK_ALIGN_END);
  }
}

void bl_column_table_add(GtkColumnView *view, const BlTableColumn *spec) {
  Table *table = table_of(view);
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  g_object_set_data(G_OBJECT(factory), "key", GUINT_TO_POINTER(spec->key));
  g_object_set_data_full(G_OBJECT(factory), "table", g_rc_box_acquire(table), release_table);
  g_signal_connect(factory, "setup", G_CALLBACK(set_up_item), NULL);
  g_signal_connect(factory, "bind", G_CALLBACK(bind_item), NULL);
  g_signal_connect(factory, "unbind", G_CALLBACK(unbind_item), NULL);
  g_autoptr(GtkColumnViewColumn) column = gtk_column_view_column_new(spec->title, factory);
  g_autoptr(GtkSorter) sorter =
      GTK_SORTER(gtk_custom_sorter_new(report_key, g_memdup2(spec, sizeof *spec), g_free));
  table->is_adding = true;
  g_object_set(column, "sorter", table->delegate->sort ? sorter : NULL, "fixed-width",
               choose_width(table->owner, spec), "resizable", TRUE, "expand", spec->expands, NULL);
  gtk_column_view_append_column(view, column);
  if (spec->is_figure)
    style_as_figure(view);
  if (spec->sorts_first)
    gtk_column_view_sort_by_column(view, column, GTK_SORT_ASCENDING);
  table->is_adding = false;
}

void bl_column_table_refresh(GtkColumnView *view) {
  g_hash_table_foreach(table_of(view)->bound_items, show_item, table_of(view));
}

GtkWidget *bl_text_cell_new(bool is_figure) {
  GtkWidget *cell = g_object_new(GTK_TYPE_INSCRIPTION, "xalign", is_figure ? 1.0 : 0.0, "text-overflow",
                                 GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class(cell, "numeric");
  return cell;
}

GtkWidget *bl_name_cell_new(const char *action) {
  GtkWidget *cell = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
  GtkWidget *expander = g_object_new(GTK_TYPE_BUTTON, "has-frame", FALSE, "can-focus", FALSE, "icon-name",
                                     "pan-end-symbolic", NULL);
  gtk_actionable_set_action_target(GTK_ACTIONABLE(expander), "u", 0);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(expander), action);
  gtk_widget_add_css_class(expander, "expander");
  bl_look_set_accessible_label(expander, "Open or close");
  GtkWidget *detail = gtk_label_new(NULL);
  gtk_widget_set_css_classes(detail, (const char *[]){"dim-label", "caption", NULL});
  gtk_box_append(GTK_BOX(cell), expander);
  gtk_box_append(GTK_BOX(cell), g_object_new(GTK_TYPE_INSCRIPTION, "hexpand", TRUE, "text-overflow",
                                             GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL));
  gtk_box_append(GTK_BOX(cell), detail);
  return cell;
}

void bl_name_cell_show(GtkWidget *cell, const BlNameCell *content) {
  GtkWidget *expander = gtk_widget_get_first_child(cell);
  gtk_widget_set_margin_start(expander, (int)MIN(content->depth, DEEPEST_INDENT) * INDENT);
  gtk_widget_set_child_visible(expander, content->can_open);
  gtk_button_set_icon_name(GTK_BUTTON(expander), content->is_open ? "pan-down-symbolic" : "pan-end-symbolic");
  gtk_actionable_set_action_target(GTK_ACTIONABLE(expander), "u", content->position);
  gtk_inscription_set_text(GTK_INSCRIPTION(gtk_widget_get_next_sibling(expander)), content->title);
  gtk_label_set_text(GTK_LABEL(gtk_widget_get_last_child(cell)), content->detail);
  g_autofree char *tooltip = g_strjoin(" ", content->title, content->detail, NULL);
  bl_look_set_tooltip(cell, tooltip);
}
