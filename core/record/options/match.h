/* Turns a pattern with its guard, in Erlang's or in Elixir's spelling, into clauses of a match specification.
 * The node may be far away and this machine may have no Erlang, so it is read here. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads "(_, Qty) when Qty > 100" from `start` in the text, and appends a list of {Arguments, Guards}. */
bool bl_match_put_arguments(GString *terms, const char *option, const char *text, const char *start,
                            bool is_elixir, int *arity, GError **error);

/* Likewise for "{order, _, urgent}", with {Message, Guards}. Its variables leave '$1' free. */
bool bl_match_put_message(GString *terms, const char *text, const char *start, GError **error);
