/* What --calls, --around and --span name: functions, perhaps with a pattern for their arguments. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* As bl_settings_split(), but a pattern keeps its commas, and a guard takes the rest of its item. */
GStrv bl_call_patterns_split(char **lists);

/* Appends "Which,Clauses", where the clauses are `any` if there is no pattern. Which is {app, App} for
 * "app:shop", {like, Modules, F, A} for "Shop.*", or {M, F, A} for "m", "m:f", "m:f/1", "Shop.Cart" or
 * "Shop.Cart.total(_)". */
bool bl_call_patterns_put(GString *terms, const char *text, GError **error);

/* Appends {M, F, A} for just one function, and adds {{M, F, A}, Clauses} to the items in `gates`. */
bool bl_call_patterns_put_function(GString *terms, GString *gates, const char *option, const char *text,
                                   GError **error);
