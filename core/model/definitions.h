/* The texts, functions, addresses, stacks and profiles that events refer to by id. Ids start at 1.
 * Any thread may intern; the getters are for while no importer runs. */
#pragma once

#include "core/base/id-set.h"
#include "core/model/call-tree.h"
#include "core/model/names.h"
#include "core/model/recording.h"

typedef enum {
  BL_FUNCTION_ERLANG,
  BL_FUNCTION_NATIVE,  /* any other code; its module is its object file, or empty */
  BL_FUNCTION_SUSPEND, /* time scheduled out */
  BL_FUNCTION_GC,
  BL_FUNCTION_THREAD, /* an outermost frame that names the thread or the process */
  BL_N_FUNCTION_KINDS,
} BlFunctionKind;

extern const char *const bl_function_kind_names[BL_N_FUNCTION_KINDS];

/* Elixir prints a fun as "anonymous fn/1 in Shop.total/1". With no other name known, all that is its name. */
#define BL_ANONYMOUS_PREFIX "anonymous fn/"

typedef struct {
  uint32_t module; /* a text */
  uint32_t name;   /* a text */
  uint32_t arity;
  uint32_t kind; /* BlFunctionKind */
} BlFunction;

typedef enum {
  BL_ADDRESS_PROCESS,
  BL_ADDRESS_PORT,
  BL_ADDRESS_SCHEDULER,
  BL_ADDRESS_NAME,
  BL_ADDRESS_ALIAS,  /* any of one node's */
  BL_ADDRESS_UNUSED, /* Its id is free to be given again. */
} BlAddressKind;

/* A process, port, scheduler or registered name as one source spells it. One process can have several
 * spellings, since its node's name and creation change when distribution starts. */
typedef struct {
  uint64_t number; /* for a name, its text */
  uint32_t serial;
  uint32_t kind; /* BlAddressKind */
  uint32_t source;
  uint32_t node; /* a text; 0 for the source's own node */
  uint64_t creation;
} BlAddress;

/* The serial of a process address that is a thread of the operating system. */
#define BL_THREAD_SERIAL UINT32_MAX

/* What is known of a process or a port from before its trace. The trace itself wins over it. */
typedef struct {
  uint32_t address;
  uint32_t name;     /* a text */
  uint32_t entry;    /* a function */
  uint32_t label;    /* a text */
  uint32_t child_id; /* a text */
  uint32_t kind;     /* a text: its behaviour, or its driver */
  uint32_t parent;   /* an address */
} BlHint;

/* What a birth, a registration or a label says of its subject. Its address is 0 for any other event. */
BlHint bl_hint_from_event(const BlEvent *event);

/* A source that the recorder made, and that is therefore all of one VM. */
typedef struct {
  uint32_t source;
  uint32_t address; /* a pid of its own */
  BlVmFacts facts;
  BlContents contents;
  uint32_t schedulers;
  BlSpan extent; /* on the wall clock: the time in which it was traced, or else attached to */
  bool has_pauses;
  int64_t clock_offset_ns; /* to the recorder's clock */
  int64_t clock_error_ns;  /* BL_UNKNOWN if that was not measured */
} BlVm;

typedef struct BlDefinitions BlDefinitions;

BlDefinitions *bl_definitions_new(void);
void bl_definitions_free(BlDefinitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlDefinitions, bl_definitions_free)

/* With the same ids. Any thread may call it. */
BlDefinitions *bl_definitions_copy(BlDefinitions *definitions);

uint32_t bl_definitions_intern_text(BlDefinitions *definitions, const char *text);
uint32_t bl_definitions_intern_function(BlDefinitions *definitions, BlFunction function);
uint32_t bl_definitions_intern_address(BlDefinitions *definitions, BlAddress address);
void bl_definitions_add_hint(BlDefinitions *definitions, BlHint hint);

/* In place of any that its source had. */
void bl_definitions_add_vm(BlDefinitions *definitions, BlVm vm);
void bl_definitions_remove_vm(BlDefinitions *definitions, uint32_t source);

/* Frees the ids of all other addresses, and drops their hints. Those that a hint or a VM refers to stay too,
 * and are added to the set. */
void bl_definitions_keep_addresses(BlDefinitions *definitions, BlIdSet *kept);

/* For an entry point whose real name was learnt late. */
void bl_definitions_rename_function(BlDefinitions *definitions, uint32_t id, uint32_t real_id);

/* A function of any kind that has no arity. */
uint32_t bl_definitions_intern_named(BlDefinitions *definitions, BlFunctionKind kind, const char *module,
                                     const char *name);

/* `functions` go from the innermost out. */
uint32_t bl_definitions_intern_stack(BlDefinitions *definitions, const uint32_t *functions, size_t count);

/* Profiles that are alike in name, shape and unit are one. 0 if there are too many. */
uint32_t bl_definitions_intern_profile(BlDefinitions *definitions, const char *name, BlProfileShape shape,
                                       BlUnit unit);
void bl_definitions_count_samples(BlDefinitions *definitions, uint32_t profile, double samples);

/* Each gives NULL for id 0. */
const char *bl_definitions_get_text(const BlDefinitions *definitions, uint32_t id);
const BlFunction *bl_definitions_get_function(const BlDefinitions *definitions, uint32_t id);
const BlAddress *bl_definitions_get_address(const BlDefinitions *definitions, uint32_t id);

/* As it is shown: "mod:fun/1", or "Mod.fun/1" for Elixir. */
char *bl_definitions_dup_function_name(const BlDefinitions *definitions, uint32_t id);

/* Each is one more than the largest id. */
uint32_t bl_definitions_text_limit(const BlDefinitions *definitions);
uint32_t bl_definitions_function_limit(const BlDefinitions *definitions);
uint32_t bl_definitions_address_limit(const BlDefinitions *definitions);

const GArray *bl_definitions_get_hints(const BlDefinitions *definitions);
const BlVm *bl_definitions_get_vm(const BlDefinitions *definitions, uint32_t source); /* or NULL */

/* Functions that were traced without being asked for. */
BlIdSet *bl_definitions_get_unwanted(const BlDefinitions *definitions);
uint32_t bl_definitions_get_real_function(const BlDefinitions *definitions, uint32_t id);
BlCallTree *bl_definitions_get_call_tree(const BlDefinitions *definitions);

/* BlProfile; the first has id 1. */
const GArray *bl_definitions_get_profiles(const BlDefinitions *definitions);
