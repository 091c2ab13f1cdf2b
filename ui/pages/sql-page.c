/* The SQL page: a query, its first rows, and the schema and some examples at hand. */
#include "ui/pages/page.h"

#include "core/features/registry.h"
#include "core/store/sql/sql.h"
#include "ui/session/discard.h"
#include "ui/widgets/code-view.h"
#include "ui/widgets/look.h"
#include "ui/widgets/text-table.h"

enum { ROWS_SHOWN = 10000, COLUMNS_SHOWN = 40, LONGEST_CELL = 400, WIDEST_COLUMN = 48, EDITOR_HEIGHT = 110 };

typedef struct {
  char *failure;
  GStrv columns;
  BlTableColumn specs[COLUMNS_SHOWN];
  guint column_count; /* of those that are shown */
  GPtrArray *cells;   /* row after row */
  bool has_more;
  int64_t took_ns;
} Answer;

G_DECLARE_FINAL_TYPE(BlSqlPage, bl_sql_page, BL, SQL_PAGE, BlPage)

struct _BlSqlPage {
  BlPage parent;
  GtkTextView *editor;
  GtkWidget *cancel_button;
  GtkLabel *status;
  GtkBox *schema;
  BlTextTable *table;
  BlJob *job;
  BlJob *schema_job;
  Answer *answer;
};

G_DEFINE_FINAL_TYPE(BlSqlPage, bl_sql_page, BL_TYPE_PAGE)

static void free_answer(gpointer data) {
  Answer *answer = data;
  g_free(answer->failure);
  g_strfreev(answer->columns);
  g_ptr_array_unref(answer->cells);
  g_free(answer);
}

static char *show_value(const BlSqlValue *value) {
  if (value->type == BL_SQL_INTEGER)
    return g_strdup_printf("%" G_GINT64_FORMAT, value->integer);
  if (value->type == BL_SQL_REAL)
    return g_strdup(bl_format_value(value->real).text);
  return value->text ? g_utf8_substring(value->text, 0, MIN(g_utf8_strlen(value->text, -1), LONGEST_CELL))
                     : g_strdup(BL_DASH);
}

static void read_rows(Answer *answer, BlSql *sql) {
  answer->columns = g_strdupv((char **)bl_sql_get_columns(sql));
  answer->column_count = MIN(g_strv_length(answer->columns), COLUMNS_SHOWN);
  for (guint i = 0; i < answer->column_count; i++)
    answer->specs[i] = (BlTableColumn){.title = answer->columns[i], .typical = ""};
  for (const BlSqlValue *values; !answer->has_more && (values = bl_sql_next(sql));) {
    answer->has_more = answer->cells->len == ROWS_SHOWN * answer->column_count;
    for (guint i = 0; !answer->has_more && i < answer->column_count; i++) {
      char *text = show_value(&values[i]);
      BlTableColumn *spec = &answer->specs[i];
      g_ptr_array_add(answer->cells, text);
      spec->is_figure |= values[i].type == BL_SQL_INTEGER || values[i].type == BL_SQL_REAL;
      spec->expands |= strlen(text) > WIDEST_COLUMN;
      spec->typical =
          strlen(text) > strlen(spec->typical) && strlen(text) <= WIDEST_COLUMN ? text : spec->typical;
    }
  }
}

static gpointer ask(BlReader *reader, gpointer text) {
  Answer *answer = g_new0(Answer, 1);
  answer->cells = g_ptr_array_new_with_free_func(g_free);
  int64_t start_us = g_get_monotonic_time();
  g_autoptr(GError) error = NULL;
  g_autoptr(BlSql) sql = bl_sql_start(reader, bl_all_streams(), text, &error);
  if (sql)
    read_rows(answer, sql);
  if (!sql || !bl_sql_check(sql, &error))
    answer->failure = g_strdup(error->message);
  answer->took_ns = 1000 * (g_get_monotonic_time() - start_us);
  return answer;
}

static void set_status(BlSqlPage *page, const char *text, const char *style, bool is_running) {
  gtk_label_set_text(page->status, text);
  gtk_widget_set_css_classes(GTK_WIDGET(page->status), (const char *[]){"table-notes", style, NULL});
  gtk_widget_set_sensitive(page->cancel_button, is_running);
}

static void take_answer(gpointer owner, gpointer result) {
  BlSqlPage *page = owner;
  Answer *answer = result;
  guint rows = answer->failure ? 0 : answer->cells->len / answer->column_count;
  bl_text_table_set_columns(page->table, answer->specs, answer->failure ? 0 : answer->column_count);
  BL_DISCARD(&page->answer, free_answer);
  page->answer = answer;
  bl_text_table_set_rows(page->table, rows);
  bool is_cut = answer->has_more || (answer->columns && answer->columns[answer->column_count]);
  g_autofree char *count = g_strdup_printf(
      "%s in %s%s", bl_format_plural(rows, "row", "rows").text, bl_format_duration(answer->took_ns).text,
      is_cut ? " · There is more than is shown here, and Export writes all of it." : "");
  set_status(page, answer->failure ? answer->failure : count, answer->failure ? "failure" : "numeric", false);
}

static char *dup_cell(gpointer page, guint row, guint column) {
  const Answer *answer = BL_SQL_PAGE(page)->answer;
  return g_strdup(answer->cells->pdata[row * answer->column_count + column]);
}

static char *dup_text(BlSqlPage *page) {
  char *text = NULL;
  g_object_get(gtk_text_view_get_buffer(page->editor), "text", &text, NULL);
  return text;
}

static void run(BlSqlPage *page) {
  set_status(page, "Running…", "numeric", true);
  bl_job_start(page->job, dup_text(page));
}

static void cancel(BlSqlPage *page) {
  bl_job_cancel(page->job);
  set_status(page, "Cancelled.", "numeric", false);
}

static gboolean press_key(BlSqlPage *page, guint key, guint code, GdkModifierType modifiers) {
  if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && modifiers & GDK_CONTROL_MASK)
    run(page);
  else if (key == GDK_KEY_Escape && gtk_widget_get_sensitive(page->cancel_button))
    cancel(page);
  else
    return FALSE;
  return TRUE;
}

static void use_example(GtkWidget *page, const char *action, GVariant *text) {
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(BL_SQL_PAGE(page)->editor);
  GtkTextIter start, end;
  /* In steps that can be undone, since it takes the place of what the user typed. */
  gtk_text_buffer_begin_user_action(buffer);
  gtk_text_buffer_get_bounds(buffer, &start, &end);
  gtk_text_buffer_delete(buffer, &start, &end);
  gtk_text_buffer_insert(buffer, &start, g_variant_get_string(text, NULL), -1);
  gtk_text_buffer_end_user_action(buffer);
  run(BL_SQL_PAGE(page));
}

static gpointer read_schema(BlReader *reader, gpointer input) {
  return bl_sql_dup_schema(reader, bl_all_streams());
}

static void show_schema(gpointer page, gpointer result) {
  g_autoptr(GPtrArray) schema = result;
  for (guint i = 0; i < schema->len; i++) {
    g_auto(GStrv) parts = g_strsplit(schema->pdata[i], ": ", 2);
    gtk_box_append(BL_SQL_PAGE(page)->schema, bl_look_new_paragraph(parts[0], "caption-heading"));
    gtk_box_append(BL_SQL_PAGE(page)->schema, bl_look_new_paragraph(parts[1], "columns"));
  }
}

static GtkWidget *new_controls(BlSqlPage *page) {
  GtkBox *controls = bl_look_new_controls();
  gtk_widget_add_css_class(bl_look_add_button(controls, "R_un", "Ctrl+Enter", G_CALLBACK(run), page),
                           "suggested-action");
  page->cancel_button = bl_look_add_button(controls, "_Cancel", "Escape", G_CALLBACK(cancel), page);
  g_autoptr(GMenu) examples = g_menu_new();
  for (const BlSqlNote *example = bl_sql_examples; example->name; example++) {
    g_autoptr(GMenuItem) item = g_menu_item_new(example->name, NULL);
    g_menu_item_set_action_and_target(item, "sql.example", "s", example->text);
    g_menu_append_item(examples, item);
  }
  gtk_box_append(controls,
                 g_object_new(GTK_TYPE_MENU_BUTTON, "label", "Examples", "menu-model", examples, NULL));
  return GTK_WIDGET(controls);
}

static BlPage *create(BlSession *session) {
  BlSqlPage *page = g_object_new(bl_sql_page_get_type(), NULL);
  page->job = bl_job_new(&(BlJobKind){ask, take_answer, g_free, free_answer}, session, page);
  page->schema_job = bl_job_new(
      &(BlJobKind){read_schema, show_schema, g_free, (GDestroyNotify)g_ptr_array_unref}, session, page);
  page->editor = bl_code_view_new("query.sql", bl_sql_examples[0].text);
  g_object_set(page->editor, "wrap-mode", GTK_WRAP_WORD_CHAR, "accepts-tab", FALSE, "left-margin", 12,
               "top-margin", 8, NULL);
  bl_look_set_accessible_label(page->editor, "Query");
  page->status = GTK_LABEL(bl_look_new_paragraph("", "table-notes"));
  page->table = bl_text_table_new("Result", (BlTextSource){.dup_cell = dup_cell}, page);
  page->schema = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_widget_add_css_class(GTK_WIDGET(page->schema), "prose");
  GtkBox *work = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(work, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", page->editor, "height-request",
                                    EDITOR_HEIGHT, NULL));
  gtk_box_append(work, new_controls(page));
  gtk_box_append(work, GTK_WIDGET(page->status));
  gtk_box_append(work, GTK_WIDGET(page->table));
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0));
  gtk_box_append(body, GTK_WIDGET(work));
  gtk_box_append(body, gtk_separator_new(GTK_ORIENTATION_VERTICAL));
  gtk_box_append(body, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", page->schema, "hscrollbar-policy",
                                    GTK_POLICY_NEVER, "width-request", 210, "hexpand", FALSE, NULL));
  GtkEventController *keys = gtk_event_controller_key_new();
  gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(press_key), page);
  gtk_widget_add_controller(GTK_WIDGET(body), keys);
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(body), NULL);
  bl_job_start(page->schema_job, g_strdup(""));
  run(page);
  return BL_PAGE(page);
}

static BlExportable export(BlPage *page) {
  return (BlExportable){.sql = dup_text(BL_SQL_PAGE(page))};
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_SQL_PAGE(object)->job, bl_job_free);
  g_clear_pointer(&BL_SQL_PAGE(object)->schema_job, bl_job_free);
  G_OBJECT_CLASS(bl_sql_page_parent_class)->dispose(object);
  BL_DISCARD(&BL_SQL_PAGE(object)->answer, free_answer);
}

static void bl_sql_page_class_init(BlSqlPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->export = export;
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "sql.example", "s", use_example);
}

static void bl_sql_page_init(BlSqlPage *page) {
}

const BlPageInfo bl_sql_page_info = {
    "sql", "SQL",
    "Ctrl+Enter runs · Escape cancels · A query sees the whole recording · Times are nanoseconds", create};
