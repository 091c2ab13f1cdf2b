#include "ui/application.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/path.h"
#include "ui/pages/sections.h"
#include "ui/window/window.h"

#include <glib-unix.h>
#include <gtksourceview/gtksource.h>

#define APPLICATION_ID "org.beamline.Beamline"

typedef struct {
  const BlLoadRequest *request;
  BlWindowOptions options;
  BlWatchSwitches *switches;
  const char *folder;
} Launch;

static BlWindow *show_window(GtkApplication *application, const BlLoadRequest *request,
                             BlWindowOptions options) {
  BlWindow *window = bl_window_new(application, options);
  if (request && request->paths[0])
    bl_window_open(window, request);
  gtk_window_present(GTK_WINDOW(window));
  return window;
}

/* The inputs are for the first window only. */
static void activate(GtkApplication *application, Launch *launch) {
  BlWindow *window = show_window(application, g_steal_pointer(&launch->request), launch->options);
  if (launch->switches)
    bl_window_watch(window, g_steal_pointer(&launch->switches), launch->folder);
}

static void open_files(GtkApplication *application, GFile **files, int count) {
  g_auto(GStrv) paths = g_new0(char *, count + 1);
  for (int i = 0; i < count; i++)
    paths[i] = g_file_get_path(files[i]);
  show_window(application, &(BlLoadRequest){.paths = (const char *const *)paths}, (BlWindowOptions){0});
}

/* Closing the windows, and not just quitting, lets imports clean up and exports finish. */
static gboolean close_windows(gpointer application) {
  g_autoptr(GList) windows = g_list_copy(gtk_application_get_windows(application));
  for (const GList *window = windows; window; window = window->next)
    gtk_window_close(window->data);
  return G_SOURCE_CONTINUE;
}

static void quit(GSimpleAction *action, GVariant *parameter, gpointer application) {
  close_windows(application);
}

static void show_about(GSimpleAction *action, GVariant *parameter, gpointer application) {
  gtk_show_about_dialog(gtk_application_get_active_window(application), "program-name", "Beamline", "version",
                        BL_VERSION, "comments", "A profiler that says why an Erlang or Elixir system is slow",
                        "logo-icon-name", APPLICATION_ID, NULL);
}

static void start_up(GtkApplication *application) {
  static const GActionEntry actions[] = {
      {.name = "quit", .activate = quit},
      {.name = "about", .activate = show_about},
  };
  static const char *const accelerators[][2] = {
      {"app.quit", "<Control>q"},
      {"win.open", "<Control>o"},
      {"win.open-folder", "<Control><Shift>o"},
      {"win.record", "<Control>r"},
      {"win.watch", "<Control>l"},
      {"win.live-pause", "<Control>p"},
      {"win.live-save", "<Control><Shift>s"},
      {"win.save-as", "<Control>s"},
      {"win.export", "<Control>e"},
      {"win.add-bookmark", "<Control>b"},
      {"win.close", "<Control>w"},
      {"win.find", "<Control>f"},
      {"win.go-to", "<Control>k"},
      {"win.edit", "<Control><Shift>e"},
      {"win.inspector", "F9"},
      {"win.back", "<Alt>Left"},
      {"win.forward", "<Alt>Right"},
      {"win.next-page", "<Control>Page_Down"},
      {"win.previous-page", "<Control>Page_Up"},
  };
  /* It adds styles and icons to the display, which would hold up a window that is already there. */
  gtk_source_init();
  g_action_map_add_action_entries(G_ACTION_MAP(application), actions, G_N_ELEMENTS(actions), application);
  for (size_t i = 0; i < G_N_ELEMENTS(accelerators); i++)
    gtk_application_set_accels_for_action(application, accelerators[i][0],
                                          (const char *[]){accelerators[i][1], NULL});
  for (int i = 1; i <= BL_N_SECTIONS; i++) {
    g_autofree char *action = g_strdup_printf("win.section(%d)", i);
    g_autofree char *key = g_strdup_printf("<Control>%d", i);
    gtk_application_set_accels_for_action(application, action, (const char *[]){key, NULL});
  }
  /* A blinking cursor fades, which draws the window at its full rate. */
  g_object_set(gtk_settings_get_default(), "gtk-cursor-blink", FALSE, NULL);
  gtk_window_set_default_icon_name(APPLICATION_ID);
  g_unix_signal_add(SIGINT, close_windows, application);
  g_unix_signal_add(SIGTERM, close_windows, application);
}

static bool find_display(GError **error) {
  g_set_application_name("Beamline");
  return gtk_init_check() ||
         bl_fail(error, BL_ERROR_INPUT,
                 "The window needs a display; the other commands in “beamline --help” work without one.");
}

/* With `inputs`, a running instance may be handed them instead. */
static bool run(Launch *launch, const char *const *inputs, GError **error) {
  bool stays_here = inputs == NULL;
  g_autoptr(AdwApplication) application = adw_application_new(
      APPLICATION_ID, G_APPLICATION_HANDLES_OPEN | (stays_here ? G_APPLICATION_NON_UNIQUE : 0));
  g_signal_connect(application, "startup", G_CALLBACK(start_up), NULL);
  g_signal_connect(application, "activate", G_CALLBACK(activate), launch);
  g_signal_connect(application, "open", G_CALLBACK(open_files), NULL);
  g_autoptr(GPtrArray) arguments = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  g_ptr_array_add(arguments, g_strdup("beamline"));
  for (const char *const *input = inputs; !stays_here && *input; input++)
    g_ptr_array_add(arguments, bl_path_dup_absolute(*input));
  return g_application_run(G_APPLICATION(application), (int)arguments->len, (char **)arguments->pdata) == 0 ||
         bl_fail(error, BL_ERROR_INPUT, "The window could not be opened.");
}

static bool check_page(const char *page, GError **error) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = 0; bl_tab_at(i); i++)
    g_string_append_printf(names, "%s%s", i ? ", " : "", bl_tab_at(i)->page->name);
  return !page || bl_tab_named(page) ||
         bl_fail(error, BL_ERROR_USAGE, "There is no page “%s”. The pages are %s.", page, names->str);
}

bool bl_application_run(const BlLoadRequest *request, const char *topology, const char *page,
                        GError **error) {
  /* A running instance can be handed files, but not our standard input or options. */
  bool stays_here = request->format || request->interval_ns || request->offsets || topology || page ||
                    g_strv_contains(request->paths, BL_STANDARD_STREAM);
  return check_page(page, error) && find_display(error) &&
         run(&(Launch){.request = stays_here ? request : NULL, .options = {topology, page}},
             stays_here ? NULL : request->paths, error);
}

bool bl_application_watch(const BlRecordOptions *options, const char *folder, GError **error) {
  Launch launch = {.switches = bl_watch_switches_new(options, folder, error), .folder = folder};
  bool is_done = launch.switches && find_display(error) && run(&launch, NULL, error);
  g_clear_pointer(&launch.switches, bl_watch_switches_free);
  return is_done;
}
