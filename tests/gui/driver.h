/* Drives the real program on a display and a bus of its own: input through xdotool, and what it shows
 * through its actions' states. Waiting fails the test after a generous while. */
#pragma once

#include "tests/support/program.h"

typedef struct {
  GSubprocess *display_server;
  GSubprocess *bus_daemon;
  GSubprocess *program;
  GDBusConnection *bus;
  char *display;
  char *bus_name; /* of the program */
} Gui;

/* Ends with NULL. */
extern const char *const gui_pages[];

/* The window is 1280 x 720, at the screen's corner. NULL, with the test skipped, if a tool is missing. */
Gui *gui_start(const char *input);
Gui *gui_start_with(const char *const *arguments);

/* Quits with Ctrl+Q, and asserts a clean exit. */
void gui_stop(Gui *gui);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gui, gui_stop)

/* The words of an xdotool command, which may chain several. */
void gui_do(Gui *gui, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gui_click(Gui *gui, int x, int y, const char *modifier);
void gui_drag(Gui *gui, int button, int from_x, int to_x, int y);

/* Waits for a window whose title matches, and gives it the keyboard. */
void gui_focus(Gui *gui, const char *title);

/* Answers the file chooser with this title, and goes back to the main window. */
void gui_choose_file(Gui *gui, const char *title, const char *path);

void gui_activate(Gui *gui, const char *action, GVariant *parameter);

/* Likewise, without waiting for it to be done. */
void gui_request(Gui *gui, const char *action, GVariant *parameter);

char *gui_read_state(Gui *gui, const char *action);

/* `expected` is as g_variant_print() writes it without types, and may hold `*`. */
void gui_await_state(Gui *gui, const char *action, const char *expected);

/* Repeats the xdotool command until the state is reached, for input that needs a page to have loaded. */
void gui_do_until(Gui *gui, const char *command, const char *action, const char *expected);

BlSpan gui_await_other_range(Gui *gui, BlSpan before);
GBytes *gui_await_file(const char *path);

/* Exports the page to a scratch file, through the chooser with this title, and gives its text. */
char *gui_export(Gui *gui, const char *title, const char *name);

#define CLICK(x, y) "mousemove " #x " " #y " sleep 0.1 click 1"
