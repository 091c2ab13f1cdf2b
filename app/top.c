/* A watch in the terminal. A worker makes each screen, so that keys are answered at once. */
#include "app/command.h"

#include "app/record-options.h"
#include "app/top-screen.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/features/budget/bursts.h"
#include "core/record/watch/switches.h"

#include <glib-unix.h>
#include <ncurses.h>
#include <unistd.h>

enum { REFRESH_MS = 1000, REFRESHES_BEFORE_PRINTING = 3, CHECK_MS = 200 };

typedef struct {
  GArray *sections; /* BlTopSection */
  char *status;
} Screen;

typedef struct {
  BlWatch *watch;
  bool has_terminal;
  BlTopOrder order;
  Screen *screen; /* NULL at first */
  int refreshes;
  bool is_working;
  bool is_over;
  GError *error;
} Top;

static void free_screen(gpointer data) {
  Screen *screen = data;
  g_array_unref(screen->sections);
  g_free(screen->status);
  g_free(screen);
}

/* What is wrong with the nodes that are not up, or NULL. */
static char *dup_trouble(BlWatch *watch, bool *is_any_alive) {
  g_autoptr(GArray) nodes = bl_watch_dup_nodes(watch);
  char *trouble = NULL;
  *is_any_alive = false;
  for (guint i = 0; i < nodes->len; i++) {
    const BlWatchedNode *node = &g_array_index(nodes, BlWatchedNode, i);
    *is_any_alive |= node->state != BL_NODE_DOWN;
    if (!trouble && (node->remark || node->state == BL_NODE_CONNECTING))
      trouble = node->remark ? g_strdup(node->remark) : g_strconcat("Connecting to ", node->name, NULL);
  }
  return trouble;
}

static void put_line(int row, const char *text, attr_t style) {
  g_autofree char *printable = bl_dup_printable(text);
  move(row, 0);
  clrtoeol();
  attrset(style);
  /* Inserting cuts the text at the edge, where adding would wrap it. */
  insstr(printable);
}

/* Each section gets its usual lines if there is room, and then the last ones get what is left. */
static void share_lines(const GArray *sections, int room, int *lines) {
  for (int round = 0; round < 3; round++) {
    for (guint step = 0; step < sections->len; step++) {
      guint i = round == 2 ? sections->len - 1 - step : step;
      const BlTopSection *section = &g_array_index(sections, BlTopSection, i);
      int limit = (int)MIN(g_strv_length(section->lines), round == 0   ? 2
                                                          : round == 1 ? section->usual_lines
                                                                       : G_MAXINT);
      int more = CLAMP(limit - lines[i], 0, room);
      lines[i] += more;
      room -= more;
    }
  }
}

static void paint(const Top *top) {
  bool is_any_alive = false;
  g_autofree char *trouble = dup_trouble(top->watch, &is_any_alive);
  erase();
  put_line(0,
           trouble       ? trouble
           : top->screen ? top->screen->status
                         : "Waiting for the first figures",
           A_BOLD);
  const GArray *sections = top->screen ? top->screen->sections : NULL;
  g_autofree int *lines = sections ? g_new0(int, sections->len + 1) : NULL;
  if (sections)
    share_lines(sections, MAX(LINES - 2, 0), lines);
  for (guint i = 0, row = 1; sections && i < sections->len; i++) {
    for (int line = 0; line < lines[i]; line++, row++) {
      put_line((int)row, g_array_index(sections, BlTopSection, i).lines[line], A_NORMAL);
      if (line == 0)
        mvchgat((int)row, 0, -1, A_REVERSE, 0, NULL);
    }
  }
  put_line(LINES - 1, "Sort by r reductions, m memory or b mailbox; q quits", A_DIM);
  refresh();
}

static void print(const Screen *screen) {
  bl_write_line(stdout, "%s", screen->status);
  for (guint i = 0; i < screen->sections->len; i++) {
    g_autofree char *text = g_strjoinv("\n", g_array_index(screen->sections, BlTopSection, i).lines);
    printf("\n%s\n", text);
  }
}

typedef struct {
  BlHistory *history;
  BlTopOrder order;
  int columns;
} Order;

static void make_screen(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Order *order = data;
  g_autoptr(BlWorkspace) workspace = bl_history_save(order->history, NULL, NULL, NULL, NULL, NULL);
  g_autoptr(BlReader) reader = workspace ? bl_workspace_borrow(workspace, NULL) : NULL;
  Screen *screen = reader ? g_new(Screen, 1) : NULL;
  if (screen) {
    double cost = bl_recorder_cost(reader, BL_SPAN_ALL);
    const BlRecording *recording = bl_reader_get_recording(reader);
    *screen = (Screen){bl_top_screen_new(reader, order->order, order->columns),
                       g_strdup_printf("%s · the last %s · the recorder takes %s", recording->title,
                                       bl_format_duration(recording->duration_ns).text,
                                       bl_format_ratio(cost).text)};
  }
  g_task_return_pointer(task, screen, free_screen);
}

static void show_screen(GObject *source, GAsyncResult *task, gpointer data) {
  Top *top = data;
  Screen *screen = g_task_propagate_pointer(G_TASK(task), NULL);
  top->is_working = false;
  if (!screen)
    return;
  g_clear_pointer(&top->screen, free_screen);
  top->screen = screen;
  if (top->has_terminal)
    paint(top);
  top->is_over |= !top->has_terminal && ++top->refreshes >= REFRESHES_BEFORE_PRINTING;
}

static gboolean order_screen(gpointer data) {
  Top *top = data;
  BlHistory *history = bl_watch_get_history(top->watch);
  if (top->is_working || top->is_over || bl_history_get_version(history) == 0)
    return G_SOURCE_CONTINUE;
  top->is_working = true;
  g_autoptr(GTask) task = g_task_new(NULL, NULL, show_screen, top);
  g_task_set_task_data(
      task, g_memdup2(&(Order){history, top->order, top->has_terminal ? COLS : G_MAXINT}, sizeof(Order)),
      g_free);
  g_task_run_in_thread(task, make_screen);
  return G_SOURCE_CONTINUE;
}

static gboolean read_keys(gpointer data) {
  static const char orders[] = {
      [BL_TOP_BY_REDUCTIONS] = 'r', [BL_TOP_BY_MEMORY] = 'm', [BL_TOP_BY_MAILBOX] = 'b'};
  Top *top = data;
  for (int key; (key = getch()) != ERR;) {
    const char *order = key < KEY_MIN ? memchr(orders, g_ascii_tolower((char)key), sizeof orders) : NULL;
    top->order = order ? (BlTopOrder)(order - orders) : top->order;
    top->is_over |= key == 'q' || key == 'Q';
    order_screen(top);
  }
  paint(top);
  return G_SOURCE_CONTINUE;
}

static gboolean quit(gpointer top) {
  ((Top *)top)->is_over = true;
  return G_SOURCE_CONTINUE;
}

/* Until then the terminal stays as it is, since a login may ask for a password there. */
static gboolean await_first_node(gpointer data) {
  Top *top = data;
  bool is_any_alive = false;
  g_autofree char *trouble = dup_trouble(top->watch, &is_any_alive);
  if (!is_any_alive && !top->error && bl_history_get_version(bl_watch_get_history(top->watch)) == 0)
    bl_fail(&top->error, BL_ERROR_INPUT, "%s", trouble);
  return G_SOURCE_CONTINUE;
}

static void run_until(const Top *top, bool (*is_done)(const Top *top)) {
  while (!is_done(top))
    g_main_context_iteration(NULL, TRUE);
}

static bool has_begun(const Top *top) {
  return top->is_over || top->error || bl_history_get_version(bl_watch_get_history(top->watch)) > 0;
}

static bool has_ended(const Top *top) {
  return top->is_over && !top->is_working;
}

static void run(Top *top) {
  guint sources[] = {g_unix_signal_add(SIGINT, quit, top),
                     g_unix_signal_add(SIGTERM, quit, top),
                     g_unix_signal_add(SIGHUP, quit, top),
                     g_timeout_add(CHECK_MS, await_first_node, top),
                     0,
                     0};
  run_until(top, has_begun);
  top->is_over |= top->error != NULL;
  SCREEN *terminal = top->has_terminal && !top->is_over ? newterm(NULL, stdout, stdin) : NULL;
  top->has_terminal = terminal != NULL;
  if (terminal) {
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    curs_set(0);
    sources[4] = g_timeout_add(CHECK_MS, read_keys, top);
  }
  sources[5] = g_timeout_add(REFRESH_MS, order_screen, top);
  run_until(top, has_ended);
  for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
    g_clear_handle_id(&sources[i], g_source_remove);
  if (terminal) {
    endwin();
    delscreen(terminal);
  } else if (top->screen) {
    print(top->screen);
  }
}

bool bl_command_top(char **arguments, GError **error) {
  g_auto(BlRecordOptions) options = {0};
  const BlRecordSyntax syntax = {
      BL_FOR_LIVE, "(--node NAME@HOST... | --via COMMAND... | --pid PID | --follow FILE)",
      "Shows running nodes in the terminal: schedulers, memory, findings, routes, hot functions and "
      "processes.\n"
      "It keeps the last 20s. With no terminal, it prints one screen after a few seconds.",
      "Examples:\n"
      "  beamline top --node shop@host\n"
      "  beamline top --via 'kubectl exec -i shop-0 --' --mode trace\n",
      (const GOptionEntry[]){{0}}};
  if (!bl_record_options_parse(&options, &syntax, arguments, error))
    return false;
  if (options.triggers)
    return bl_fail(error, BL_ERROR_USAGE, "top saves nothing, so --trigger goes with record or live.");
  options.last = options.last ? options.last : g_strdup("20s");
  g_autoptr(BlWatchSwitches) switches = bl_watch_switches_new(&options, NULL, error);
  if (!switches)
    return false;
  Top top = {bl_watch_switches_get_watch(switches),
             .has_terminal = isatty(STDOUT_FILENO) && isatty(STDIN_FILENO)};
  run(&top);
  g_clear_pointer(&top.screen, free_screen);
  if (top.error)
    g_propagate_error(error, top.error);
  return !top.error;
}
