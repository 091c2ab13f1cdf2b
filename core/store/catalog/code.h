/* A recording's functions and call tree, in memory and immutable. The workspace loads them once. */
#pragma once

#include "core/model/definitions.h"
#include "core/store/workspace.h"

typedef struct {
  BlFunctionKind kind;
  const char *module; /* for native code its object file; may be empty. Equal ones are the same pointer. */
  const char *function;
  const char *name;  /* exact: "cpu:-main/0-fun-1-/0" */
  const char *title; /* as shown: "fun in cpu:main/0" */
  int64_t arity;     /* BL_UNKNOWN unless it is Erlang's */
} BlCodeFunction;

typedef struct {
  BlCodeFunction *functions; /* by id; the first is unused */
  uint32_t function_limit;
  BlCallNode *nodes; /* by id, with their parent, function, depth and recursion */
  uint32_t node_limit;
  GStringChunk *texts;
} BlCode;

/* A new reference. After an error it is empty. */
BlCode *bl_code_get(BlReader *reader);
BlCode *bl_code_ref(BlCode *code);
void bl_code_unref(BlCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCode, bl_code_unref)

/* The functions whose name starts with one of these, also in a recording that has no calls. */
BlIdSet *bl_code_find_by_prefix(BlReader *reader, const char *const *prefixes);

/* Those in which behaviours wait for their next request. */
BlIdSet *bl_code_find_loops(BlReader *reader);

/* Keeps a damaged workspace from naming a stack that does not exist. */
static inline uint32_t bl_code_stack(const BlCode *code, uint64_t stored) {
  return stored < code->node_limit ? (uint32_t)stored : 0;
}

static inline const BlCodeFunction *bl_code_function_of(const BlCode *code, uint32_t stack) {
  return &code->functions[code->nodes[stack].function];
}

static inline bool bl_function_is_pseudo(const BlCodeFunction *function) {
  return function->kind == BL_FUNCTION_SUSPEND || function->kind == BL_FUNCTION_GC;
}
