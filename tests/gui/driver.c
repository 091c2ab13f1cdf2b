#include "tests/gui/driver.h"

#define WINDOW "/org/beamline/Beamline/window/1"

enum { POLL_US = 50 * 1000, PATIENCE_POLLS = 600, SETTLE_US = 400 * 1000 };

static void wait_a_little(int polls, const char *awaited) {
  if (polls > PATIENCE_POLLS)
    g_error("gave up waiting for %s", awaited);
  g_usleep(POLL_US);
}

/* A server prints where it listens once it is ready. */
static char *start_server(GSubprocess **server, const char *const *arguments) {
  g_autoptr(GSubprocessLauncher) launcher =
      test_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  *server = test_spawn(launcher, arguments);
  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(*server));
  char *line = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
  g_assert_nonnull(line);
  return line;
}

/* With no service folders, this bus starts no portal or other program. */
static char *start_bus(Gui *gui) {
  static const char configuration[] =
      "<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context='default'>"
      "<allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy></busconfig>";
  const char *path = test_write(".bus.conf", configuration, strlen(configuration));
  char *address = start_server(
      &gui->bus_daemon, (const char *[]){"dbus-daemon", "--print-address", "--config-file", path, NULL});
  gui->bus = g_dbus_connection_new_for_address_sync(
      address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
      NULL, NULL, NULL);
  g_assert_nonnull(gui->bus);
  return address;
}

static void write_setting(const char *folder, const char *name, const char *text) {
  g_autofree char *parent = g_build_filename(test_home(".config"), folder, NULL);
  g_autofree char *path = g_build_filename(parent, name, NULL);
  g_mkdir_with_parents(parent, 0700);
  g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static bool has_tools(void) {
  static const char *const tools[] = {"Xvfb", "xdotool", "dbus-daemon"};
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    g_autofree char *path = g_find_program_in_path(tools[i]);
    if (!path) {
      g_test_skip_printf("%s is not installed", tools[i]);
      return false;
    }
  }
  return true;
}

const char *const gui_pages[] = {
    "timeline",      "findings",  "table",    "compare",   "tree",       "ports",      "graph",
    "sequence",      "functions", "flame",    "callgraph", "activities", "schedulers", "nodes",
    "traffic",       "counters",  "overview", "memory",    "requests",   "waterfall",  "what-if",
    "critical-path", "changes",   "sql",      "bookmarks", "locks",      NULL};

/* A window with options of its own takes no well-known name. */
static char *dup_bus_name(Gui *gui) {
  g_autoptr(GVariant) reply =
      g_dbus_connection_call_sync(gui->bus, "org.freedesktop.DBus", "/", "org.freedesktop.DBus", "ListNames",
                                  NULL, NULL, 0, -1, NULL, NULL);
  g_autofree const char **names = NULL;
  g_variant_get(reply, "(^a&s)", &names);
  for (const char **name = names; *name; name++) {
    g_autoptr(GVariant) actions = g_dbus_connection_call_sync(gui->bus, *name, WINDOW, "org.gtk.Actions",
                                                              "List", NULL, NULL, 0, -1, NULL, NULL);
    if (actions)
      return g_strdup(*name);
  }
  g_error("the window is not on the bus");
}

Gui *gui_start(const char *input) {
  return gui_start_with((const char *[]){input, NULL});
}

Gui *gui_start_on(const char *input, const char *page) {
  return gui_start_with((const char *[]){input, "--page", page, NULL});
}

Gui *gui_start_with(const char *const *arguments) {
  if (!has_tools())
    return NULL;
  Gui *gui = g_new0(Gui, 1);
  g_autofree char *number =
      start_server(&gui->display_server,
                   (const char *[]){"Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten",
                                    "tcp", "-noreset", "-fbdir", test_scratch(""), NULL});
  gui->display = g_strconcat("DISPLAY=:", number, NULL);
  g_autofree char *address = start_bus(gui);
  g_autofree char *bus = g_strconcat("DBUS_SESSION_BUS_ADDRESS=", address, NULL);
  write_setting("beamline", "window.ini", "[window]\nwidth=1280\nheight=720\n");
  write_setting("gtk-4.0", "settings.ini",
                "[Settings]\ngtk-font-name=Cantarell 11\ngtk-enable-animations=false\n");
  /* GTK's file chooser leaks, so the leak checker is off. */
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(0);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "env", gui->display, bus, "GSK_RENDERER=cairo", "GDK_DEBUG=gl-disable",
                          "GSETTINGS_BACKEND=memory", "GTK_A11Y=none", "GIO_USE_VFS=local",
                          "ASAN_OPTIONS=detect_leaks=0", test_beamline(), NULL);
  g_strv_builder_addv(builder, (const char **)arguments);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  gui->program = test_spawn(launcher, (const char *const *)words);
  gui_focus(gui, arguments[0] ? ". Beamline$" : "^Beamline$");
  gui->bus_name = dup_bus_name(gui);
  return gui;
}

static void stop_server(GSubprocess *server) {
  g_subprocess_send_signal(server, SIGTERM);
  g_subprocess_wait(server, NULL, NULL);
  g_object_unref(server);
}

void gui_stop(Gui *gui) {
  gui_do(gui, "key ctrl+q");
  for (int polls = 0; g_subprocess_get_identifier(gui->program); polls++)
    wait_a_little(polls, "the program to quit");
  g_assert_true(g_subprocess_wait_check(gui->program, NULL, NULL));
  g_object_unref(gui->program);
  g_dbus_connection_close_sync(gui->bus, NULL, NULL);
  g_object_unref(gui->bus);
  stop_server(gui->bus_daemon);
  stop_server(gui->display_server);
  g_free(gui->bus_name);
  g_free(gui->display);
  g_free(gui);
}

static bool try_xdotool(Gui *gui, const char *words) {
  g_autofree char *line = g_strdup_printf("env %s xdotool %s", gui->display, words);
  g_auto(GStrv) arguments = NULL;
  g_assert_true(g_shell_parse_argv(line, NULL, &arguments, NULL));
  g_auto(TestRun) run = test_run((const char *const *)arguments, NULL);
  return run.status == 0;
}

void gui_do(Gui *gui, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *words = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_assert_true(try_xdotool(gui, words));
}

void gui_click_at(Gui *gui, GuiRect place, const char *modifier) {
  enum { FURTHEST_IN = 60 };
  int x = place.x + MIN(place.width / 2, FURTHEST_IN);
  int y = place.y + MIN(place.height / 2, FURTHEST_IN);
  if (modifier)
    gui_do(gui, "mousemove %d %d keydown %s sleep 0.1 click 1 sleep 0.1 keyup %s", x, y, modifier, modifier);
  else
    gui_do(gui, "mousemove %d %d sleep 0.1 click 1 sleep 0.1", x, y);
}

void gui_click(Gui *gui, const char *name, const char *modifier) {
  gui_click_at(gui, gui_locate(gui, name), modifier);
}

void gui_drag(Gui *gui, int button, GuiRect from, GuiRect to) {
  gui_do(gui,
         "mousemove %d %d sleep 0.1 mousedown %d sleep 0.1 mousemove %d %d sleep 0.1 mousemove %d %d sleep "
         "0.2 mouseup %d",
         from.x, from.y, button, (from.x + to.x) / 2, (from.y + to.y) / 2, to.x, to.y, button);
}

void gui_focus(Gui *gui, const char *title) {
  g_autofree char *words = g_strdup_printf("search --onlyvisible --name '%s' windowfocus", title);
  for (int polls = 0; !try_xdotool(gui, words); polls++)
    wait_a_little(polls, title);
  g_usleep(SETTLE_US);
}

void gui_choose_file(Gui *gui, const char *title, const char *path) {
  g_autofree char *is_open = g_strdup_printf("search --onlyvisible --name '%s'", title);
  gui_focus(gui, title);
  gui_do(gui, "key %s sleep 0.3 type --delay 4 '%s'", g_str_has_prefix(title, "Open") ? "ctrl+l" : "ctrl+a",
         path);
  /* The chooser ignores Return until it has looked at the folder. */
  for (int polls = 0; try_xdotool(gui, is_open); polls += 40) {
    gui_do(gui, "sleep 1 key Return sleep 0.7");
    wait_a_little(polls, "the chooser to close");
  }
  gui_focus(gui, "Beamline$");
}

static GVariant *call(Gui *gui, const char *method, GVariant *arguments) {
  g_autoptr(GError) error = NULL;
  GVariant *reply = g_dbus_connection_call_sync(gui->bus, gui->bus_name, WINDOW, "org.gtk.Actions", method,
                                                arguments, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, &error);
  g_assert_no_error(error);
  return reply;
}

static GVariant *new_activation(const char *action, GVariant *parameter) {
  GVariant *wrapped = parameter ? g_variant_new_variant(parameter) : NULL;
  return g_variant_new("(s@ava{sv})", action,
                       g_variant_new_array(G_VARIANT_TYPE_VARIANT, &wrapped, parameter ? 1 : 0), NULL);
}

void gui_activate(Gui *gui, const char *action, GVariant *parameter) {
  g_variant_unref(call(gui, "Activate", new_activation(action, parameter)));
}

void gui_request(Gui *gui, const char *action, GVariant *parameter) {
  g_dbus_connection_call(gui->bus, gui->bus_name, WINDOW, "org.gtk.Actions", "Activate",
                         new_activation(action, parameter), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL,
                         NULL);
}

static GVariant *dup_state(Gui *gui, const char *action) {
  g_autoptr(GVariant) reply = call(gui, "Describe", g_variant_new("(s)", action));
  g_autoptr(GVariant) states = NULL;
  GVariant *state = NULL;
  g_variant_get(reply, "((bg@av))", NULL, NULL, &states);
  g_variant_get_child(states, 0, "v", &state);
  return state;
}

char *gui_read_state(Gui *gui, const char *action) {
  g_autoptr(GVariant) state = dup_state(gui, action);
  return g_variant_print(state, FALSE);
}

/* A page can still be settling, so it has to be found in one place twice. */
GuiRect gui_locate_nth(Gui *gui, const char *name, guint index) {
  GuiRect before = {0};
  for (int polls = 0;; polls++) {
    GuiRect place = {0};
    gui_activate(gui, "locate", g_variant_new_string(name));
    g_autoptr(GVariant) found = dup_state(gui, "locate");
    if (index < g_variant_n_children(found))
      g_variant_get_child(found, index, "(siiii)", NULL, &place.x, &place.y, &place.width, &place.height);
    if (place.x + place.y > 0 && memcmp(&place, &before, sizeof place) == 0)
      return place;
    before = place;
    wait_a_little(polls, name);
  }
}

GuiRect gui_locate(Gui *gui, const char *name) {
  return gui_locate_nth(gui, name, 0);
}

static void repeat_until(Gui *gui, const char *command, const char *clicked, const char *action,
                         const char *expected) {
  enum { POLLS_PER_TRY = 20 };
  for (int polls = 0;; polls++) {
    if (command && polls % POLLS_PER_TRY == 0)
      gui_do(gui, "%s", command);
    if (clicked && polls % POLLS_PER_TRY == 0)
      gui_click(gui, clicked, NULL);
    g_autofree char *text = gui_read_state(gui, action);
    if (g_pattern_match_simple(expected, text))
      return;
    g_autofree char *awaited = g_strdup_printf("%s to be %s; it is %s", action, expected, text);
    wait_a_little(polls, awaited);
  }
}

void gui_do_until(Gui *gui, const char *command, const char *action, const char *expected) {
  repeat_until(gui, command, NULL, action, expected);
}

void gui_click_until(Gui *gui, const char *name, const char *action, const char *expected) {
  repeat_until(gui, NULL, name, action, expected);
}

void gui_await_state(Gui *gui, const char *action, const char *expected) {
  gui_do_until(gui, NULL, action, expected);
}

void gui_go_to(Gui *gui, const char *page) {
  g_autofree char *state = g_strdup_printf("'%s'", page);
  gui_await_state(gui, "page", "'?*'");
  gui_activate(gui, "page", g_variant_new_string(page));
  gui_await_state(gui, "page", state);
}

BlSpan gui_await_other_range(Gui *gui, BlSpan before) {
  BlSpan range = before;
  for (int polls = 0; bl_span_equal(range, before); polls++) {
    wait_a_little(polls, "the range to change");
    g_autoptr(GVariant) state = dup_state(gui, "range");
    g_variant_get(state, "(xx)", &range.from_ns, &range.to_ns);
  }
  return range;
}

GBytes *gui_await_file(const char *path) {
  for (int polls = 0; !g_file_test(path, G_FILE_TEST_EXISTS); polls++)
    wait_a_little(polls, path);
  return test_read(path);
}

char *gui_export(Gui *gui, const char *title, const char *name) {
  gui_do(gui, "key ctrl+e");
  gui_choose_file(gui, title, test_scratch(name));
  g_autoptr(GBytes) bytes = gui_await_file(test_scratch(name));
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
