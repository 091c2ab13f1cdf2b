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
Gui *gui_start_on(const char *input, const char *page);
Gui *gui_start_with(const char *const *arguments);

/* Quits with Ctrl+Q, and asserts a clean exit. */
void gui_stop(Gui *gui);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gui, gui_stop)

/* The words of an xdotool command, which may chain several. */
void gui_do(Gui *gui, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
  int x, y, width, height;
} GuiRect;

/* Waits for the Nth thing, from 0, that has this name, as ui/window/locate.h gives names. */
GuiRect gui_locate_nth(Gui *gui, const char *name, guint index);
GuiRect gui_locate(Gui *gui, const char *name);

/* Waits for a recording to be open, if it has to. */
void gui_go_to(Gui *gui, const char *page);

/* A wide thing is clicked near its left end. `modifier` may be NULL. */
void gui_click_at(Gui *gui, GuiRect place, const char *modifier);
void gui_click(Gui *gui, const char *name, const char *modifier);

/* Repeats the click until the state is reached, as gui_do_until() does. */
void gui_click_until(Gui *gui, const char *name, const char *action, const char *expected);

/* A point at a share of the width, and so far below the top. */
static inline GuiRect gui_point_in(GuiRect whole, double share, int below) {
  return (GuiRect){whole.x + (int)(share * whole.width), whole.y + below, 0, 0};
}

void gui_drag(Gui *gui, int button, GuiRect from, GuiRect to);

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
