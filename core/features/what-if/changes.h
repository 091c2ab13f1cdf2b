/* The changes that a user asks about, as they are typed and as they are said. */
#pragma once

#include "core/features/what-if/replay.h"

typedef enum { BL_IF_SCHEDULERS, BL_IF_FASTER, BL_IF_INSTANCES, BL_IF_LOAD, BL_N_IFS } BlIfKind;

/* Those of the options. */
extern const char *const bl_if_names[BL_N_IFS];

enum { BL_MOST_SCHEDULERS = 1024 };

/* A role or a function with a smaller part of the time is not worth making faster. */
enum { BL_HOT_ONE_IN = 20 };

typedef struct {
  BlIfKind kind;
  double amount;
  const char *who; /* interned; NULL for a change to the whole */
} BlIf;

typedef struct {
  guint count;
  BlIf of[BL_MOST_CHANGES];
} BlWhatIf;

/* `text` is "N", "WHO:FACTOR", "WHO:N" or "FACTOR". */
bool bl_what_if_add(BlWhatIf *what_if, BlIfKind kind, const char *text, GError **error);

/* NULL if it has none of that kind. */
const BlIf *bl_what_if_find(const BlWhatIf *what_if, BlIfKind kind);

/* "16 schedulers and 4 of price_server" */
char *bl_what_if_describe(const BlWhatIf *what_if);

/* "--schedulers 16 --instances price_server:4", quoted for a shell. */
char *bl_what_if_dup_options(const BlWhatIf *what_if);

/* Finds whom the changes name. Functions are weighed by their samples in `range`. */
bool bl_what_if_resolve(const BlWhatIf *what_if, const BlScript *script, BlReader *reader, BlSpan range,
                        BlConditions *conditions, GError **error);
void bl_conditions_clear(BlConditions *conditions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlConditions, bl_conditions_clear)

/* The names (const char *, interned) of the program's few functions with the most CPU time. */
GPtrArray *bl_what_if_dup_hot_functions(BlReader *reader, BlSpan range);
