#include "ui/pages/page.h"

#include "ui/dialogs/bookmark-dialog.h"
#include "ui/widgets/look.h"
#include "ui/widgets/text-table.h"

G_DECLARE_FINAL_TYPE(BlBookmarksPage, bl_bookmarks_page, BL, BOOKMARKS_PAGE, BlPage)

struct _BlBookmarksPage {
  BlPage parent;
  BlTextTable *table;
};

G_DEFINE_FINAL_TYPE(BlBookmarksPage, bl_bookmarks_page, BL_TYPE_PAGE)

static const BlBookmark *bookmark_at(gpointer page, guint row) {
  const GArray *bookmarks = bl_session_get_annotations(bl_page_get_session(BL_PAGE(page)))->bookmarks;
  return bookmarks && row < bookmarks->len ? &g_array_index(bookmarks, BlBookmark, row) : NULL;
}

static char *dup_cell(gpointer page, guint row, guint column) {
  const BlBookmark *bookmark = bookmark_at(page, row);
  if (!bookmark || column == 0)
    return g_strdup(bookmark ? bookmark->note : NULL);
  if (column == 1)
    return g_strdup(bookmark->pid ? bookmark->pid : BL_DASH);
  return g_strdup(bl_format_exact(column == 2 ? bookmark->span.from_ns : bookmark->span.to_ns).text);
}

static void go_to(gpointer page, guint row) {
  bl_session_show_bookmark(bl_page_get_session(BL_PAGE(page)), row);
}

static void go_to_selected(BlBookmarksPage *page) {
  go_to(page, bl_text_table_get_selected(page->table));
}

static void edit(BlBookmarksPage *page) {
  const BlBookmark *bookmark = bookmark_at(page, bl_text_table_get_selected(page->table));
  if (bookmark)
    bl_bookmark_dialog_show(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(page))),
                            bl_page_get_session(BL_PAGE(page)), bookmark);
}

static void remove_selected(BlBookmarksPage *page) {
  const BlBookmark *bookmark = bookmark_at(page, bl_text_table_get_selected(page->table));
  if (bookmark)
    bl_session_put_bookmark(bl_page_get_session(BL_PAGE(page)), (BlBookmark){.id = bookmark->id});
}

static void update(BlPage *page, BlChange changes) {
  const GArray *bookmarks = bl_session_get_annotations(bl_page_get_session(BL_PAGE(page)))->bookmarks;
  bl_text_table_set_rows(BL_BOOKMARKS_PAGE(page)->table, bookmarks ? bookmarks->len : 0);
  bl_page_explain(page, bookmark_at(page, 0) ? NULL : "No Bookmarks",
                  "Ctrl+B keeps a note on the range and on the inspected process.");
}

static BlPage *create(BlSession *session) {
  static const BlTableColumn columns[] = {{"Note", "A note of a few words", .expands = true},
                                          {.title = "Process", .typical = "<0.100000.0>"},
                                          {"From", "100.000001 ms", .is_figure = true},
                                          {"To", "100.000001 ms", .is_figure = true}};
  BlBookmarksPage *page = g_object_new(bl_bookmarks_page_get_type(), NULL);
  page->table = bl_text_table_new("Bookmarks", (BlTextSource){dup_cell, .activate = go_to}, page);
  GtkBox *controls = bl_look_new_controls();
  bl_look_add_button(controls, "Show on _Timeline", NULL, G_CALLBACK(go_to_selected), page);
  bl_look_add_button(controls, "_Edit…", NULL, G_CALLBACK(edit), page);
  bl_look_add_button(controls, "Re_move", NULL, G_CALLBACK(remove_selected), page);
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(body, GTK_WIDGET(page->table));
  gtk_box_append(body, GTK_WIDGET(controls));
  bl_page_set_up(BL_PAGE(page), session, GTK_WIDGET(body), NULL);
  bl_text_table_set_columns(page->table, columns, G_N_ELEMENTS(columns));
  return BL_PAGE(page);
}

static BlExportable export(BlPage *page) {
  return (BlExportable){.report = bl_report_named("bookmarks")};
}

static void bl_bookmarks_page_class_init(BlBookmarksPageClass *class) {
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_bookmarks_page_init(BlBookmarksPage *page) {
}

const BlPageInfo bl_bookmarks_page_info = {"bookmarks", "Bookmarks",
                                           "Ctrl+B adds one · Double-click or Enter goes to it", create};
