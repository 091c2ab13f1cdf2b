/* Names of processes and functions as people read and type them, in Erlang's or Elixir's spelling. Every
 * option and every field of the window that takes one reads it here. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { BL_ANY_ARITY = -1 };

/* The texts are those of the atoms, such as "Elixir.Shop". NULL stands for any. */
typedef struct {
  char *module;
  char *function;
  int arity;
} BlFunctionPattern;

/* Reads "cart", "cart:add/2", ":cart.add", "Shop.Cart.add/2", "&Shop.add/2", "'Elixir.Shop':add/_" or "*". */
bool bl_function_pattern_parse(const char *text, BlFunctionPattern *pattern);
void bl_function_pattern_clear(BlFunctionPattern *pattern);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlFunctionPattern, bl_function_pattern_clear)

/* Without the "Elixir." of an alias. */
const char *bl_atom_as_shown(const char *atom);

/* Whether Elixir would put "Elixir." before this. */
bool bl_is_elixir_alias(const char *text);

/* A registered name, a pid or a function, as the pages show it: "Shop.Cache" for "'Elixir.Shop.Cache'",
 * "<0.85.0>" for "#PID<0.85.0>" or "0.85.0", "lists:sum/1" for ":lists.sum/1". Other text is kept. */
char *bl_name_dup_as_shown(const char *typed);

/* The text with each name in it as people say it: "fun in cpu:main/0" for "cpu:-main/0-fun-1-/0", and
 * "Shop.Cache" for "Elixir.Shop.Cache". JSON, CSV, SQL and other tools' formats keep the exact names. */
char *bl_dup_readable(const char *text);

/* Likewise, in `texts`. It gives the text itself if that needs no change, or is NULL. */
const char *bl_keep_readable(GStringChunk *texts, const char *text);

/* A C++ or Rust symbol as its source has it, without its parameters. NULL for any other name. */
char *bl_dup_demangled(const char *symbol);

/* The program that a shell command runs. Its arguments and variables can hold secrets, and are left out. */
char *bl_command_dup_program(const char *command);

/* What a command runs, where its words name code: "mix test", or "shop:main" for `erl -s shop main`.
 * NULL otherwise, since any other argument can hold a secret. */
char *bl_command_dup_title(const char *const *words);
