#include "ui/window/navigator.h"

#include "core/base/units.h"
#include "ui/widgets/look.h"

struct BlNavigator {
  BlSession *session;
  GtkListBox *sidebar;
  GtkBox *tabs;
  GtkWidget *badge;
  int section; /* whose tabs are there, or -1 */
  const BlTab *last[BL_N_SECTIONS];
};

static BlNavigator *navigator_of(gpointer sidebar) {
  return g_object_get_data(sidebar, "navigator");
}

/* NULL if none has. */
static const BlTab *find_tab_with_data(const BlNavigator *navigator, int section) {
  const BlTab *tab = bl_sections[section].tabs;
  while (tab->page && bl_tab_explain_lack(tab, navigator->session))
    tab++;
  return tab->page ? tab : NULL;
}

void bl_navigator_go_to_section(BlNavigator *navigator, int section) {
  const BlTab *tab =
      navigator->last[section] ? navigator->last[section] : find_tab_with_data(navigator, section);
  bl_session_set_page(navigator->session, (tab ? tab : bl_sections[section].tabs)->page->name);
}

static void choose_section(GtkListBox *sidebar, GtkListBoxRow *row) {
  bl_navigator_go_to_section(navigator_of(sidebar), gtk_list_box_row_get_index(row));
}

static void dim(GtkWidget *widget, const char *lack) {
  (lack ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(widget, "no-data");
  bl_look_set_tooltip(widget, lack);
}

static void show_lacks(const BlNavigator *navigator) {
  for (int section = 0; section < BL_N_SECTIONS; section++)
    dim(GTK_WIDGET(gtk_list_box_get_row_at_index(navigator->sidebar, section)),
        find_tab_with_data(navigator, section)
            ? NULL
            : bl_tab_explain_lack(bl_sections[section].tabs, navigator->session));
  const BlTab *tab = bl_sections[navigator->section].tabs;
  for (GtkWidget *button = gtk_widget_get_first_child(GTK_WIDGET(navigator->tabs)); button;
       button = gtk_widget_get_next_sibling(button))
    dim(button, bl_tab_explain_lack(tab++, navigator->session));
}

static void show_tabs(BlNavigator *navigator) {
  const BlTab *current = bl_tab_named(bl_session_get_page(navigator->session));
  int section = bl_tab_find_section(current);
  navigator->last[section] = current;
  if (section == navigator->section)
    return;
  navigator->section = section;
  gtk_list_box_select_row(navigator->sidebar, gtk_list_box_get_row_at_index(navigator->sidebar, section));
  bl_look_empty(navigator->tabs);
  for (const BlTab *tab = bl_sections[section].tabs; tab->page; tab++)
    gtk_box_append(navigator->tabs,
                   g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", tab->page->title, "has-frame", FALSE,
                                "action-target", g_variant_new_string(tab->page->name), "action-name",
                                "win.page", NULL));
}

static void show_badge(const BlNavigator *navigator) {
  const BlFindings *findings = bl_session_get_annotations(navigator->session)->findings;
  if (!findings || findings->serious == 0) {
    gtk_widget_set_visible(navigator->badge, FALSE);
    return;
  }
  g_object_set(
      navigator->badge, "label", bl_format_count(findings->serious).text, "visible", TRUE, "css-classes",
      (const char *[]){"badge", bl_severity_names[bl_findings_get(findings, 0)->severity], NULL}, NULL);
  bl_look_set_tooltip(navigator->badge, bl_findings_verdict(findings));
}

static void follow_session(GtkListBox *sidebar, BlChange change) {
  BlNavigator *navigator = navigator_of(sidebar);
  if (change & BL_CHANGE_PAGE)
    show_tabs(navigator);
  if (change & (BL_CHANGE_PAGE | BL_CHANGE_WORKSPACE))
    show_lacks(navigator);
  if (change & BL_CHANGE_NOTES)
    show_badge(navigator);
}

static GtkWidget *new_row(const BlSectionInfo *section, GtkWidget *badge) {
  GtkBox *title = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
  gtk_box_append(title, gtk_label_new(section->title));
  if (badge)
    gtk_box_append(title, badge);
  GtkWidget *question = g_object_new(GTK_TYPE_LABEL, "label", section->question, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(question, "question");
  GtkBox *row = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0));
  gtk_box_append(row, GTK_WIDGET(title));
  gtk_box_append(row, question);
  return GTK_WIDGET(row);
}

BlNavigator *bl_navigator_attach(BlSession *session, GtkListBox *sidebar, GtkBox *tabs) {
  BlNavigator *navigator = g_new(BlNavigator, 1);
  *navigator = (BlNavigator){session, sidebar, tabs,
                             g_object_new(GTK_TYPE_LABEL, "valign", GTK_ALIGN_CENTER, NULL), .section = -1};
  g_object_set_data_full(G_OBJECT(sidebar), "navigator", navigator, g_free);
  for (int section = 0; section < BL_N_SECTIONS; section++)
    gtk_list_box_append(sidebar, new_row(&bl_sections[section], section == 0 ? navigator->badge : NULL));
  g_signal_connect(sidebar, "row-activated", G_CALLBACK(choose_section), NULL);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), sidebar, G_CONNECT_SWAPPED);
  follow_session(sidebar, BL_CHANGE_PAGE | BL_CHANGE_NOTES);
  return navigator;
}
