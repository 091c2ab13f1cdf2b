/* Reads what a user types for an option, and writes it as Erlang terms for the agent. */
#pragma once

#include "core/base/units.h"

/* The items of lists that may hold several between commas; never NULL. */
GStrv bl_settings_split(char **lists);

/* The first choice is the default. NULL, with the error set, for a text that is none of them. */
const char *bl_settings_choose(const char *option, const char *asked, const char *const *choices,
                               GError **error);

bool bl_settings_check_node(const char *name, GError **error);

/* Any text stays text, as an atom or as a string. */
void bl_settings_put_quoted(GString *terms, char quote, const char *text);
void bl_settings_put_binary(GString *terms, const char *text);

/* "10s", "2min", "1h", or a bare number of seconds. NULL leaves the time as it is. */
bool bl_settings_read_time(const char *option, const char *text, int64_t *time_ns, GError **error);

/* "500MB", "64MiB", "2M" or "1000", of at least `least`. NULL leaves the amount as it is. */
bool bl_settings_read_amount(const char *option, const char *text, int64_t least, int64_t *amount,
                             GError **error);

/* Each spelling of each name or pid, as a list. */
void bl_settings_put_names(GString *terms, char **names);

/* "off" is 0. With no text, it stays as it is. */
bool bl_settings_read_percent(const char *option, const char *text, double *percent, GError **error);
