#include "core/import/interner.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/import/stacks/backtrace.h"
#include "core/term/items.h"
#include "core/term/label.h"
#include "core/term/process-label.h"

enum { MEMO_SLOTS = 4096, MESSAGE_SLOTS = 512 };

/* The same bytes give different ids for different questions. */
typedef enum {
  AS_ATOM = 1,
  AS_LABEL,
  AS_MFA,
  AS_FUN,
  AS_PID,
  AS_NAME,
  AS_SCHEDULER,
  AS_FRAME,
  AS_STACK,
  AS_SPAN,
  AS_ROUTE,
  AS_FUNCTION,                 /* plus its arity */
  AS_ALIAS = AS_FUNCTION + 256 /* plus its creation */
} Question;

typedef struct {
  uint64_t key;
  uint32_t id;
} Memo;

typedef struct {
  uint64_t key;
  uint64_t digest;
} DigestMemo;

struct BlInterner {
  BlDefinitions *definitions;
  uint32_t source;
  GString *label;
  BlFrames *frames; /* NULL until there is a dump */
  Memo memos[MEMO_SLOTS];
  Memo messages[MESSAGE_SLOTS]; /* Most come twice and never again, so they would crowd out the others. */
  DigestMemo digests[MESSAGE_SLOTS];
};

BlInterner *bl_interner_new(BlDefinitions *definitions, uint32_t source) {
  BlInterner *interner = g_new0(BlInterner, 1);
  interner->definitions = definitions;
  interner->source = source;
  interner->label = g_string_new(NULL);
  return interner;
}

void bl_interner_free(BlInterner *interner) {
  g_string_free(interner->label, TRUE);
  g_clear_pointer(&interner->frames, bl_frames_free);
  g_free(interner);
}

/* Where the id of these bytes is kept: 0 until the caller fills it in. */
static Memo *recall(BlInterner *interner, uint64_t question, const void *bytes, size_t size) {
  uint64_t key = bl_hash_with(bl_hash(bytes, size), question);
  Memo *memo = &interner->memos[key % MEMO_SLOTS];
  if (memo->key != key)
    *memo = (Memo){.key = key};
  return memo;
}

/* Does not touch the memos, so a caller can hold one across it. */
static uint32_t define_atom(BlInterner *interner, BlTerm atom) {
  g_autofree char *text = bl_term_dup_atom(atom);
  return text ? bl_definitions_intern_text(interner->definitions, text) : 0;
}

uint32_t bl_intern_text(BlInterner *interner, const char *text) {
  return bl_definitions_intern_text(interner->definitions, text);
}

uint32_t bl_intern_atom(BlInterner *interner, BlTerm atom) {
  Memo *memo = recall(interner, AS_ATOM, atom.bytes, atom.size);
  if (memo->id == 0)
    memo->id = define_atom(interner, atom);
  return memo->id;
}

static uint32_t intern_label(BlInterner *interner, BlTerm term, void (*write)(GString *, BlTerm)) {
  write(g_string_truncate(interner->label, 0), term);
  Memo *memo = recall(interner, AS_LABEL, interner->label->str, interner->label->len);
  if (memo->id == 0)
    memo->id = bl_definitions_intern_text(interner->definitions, interner->label->str);
  return memo->id;
}

uint32_t bl_intern_term_label(BlInterner *interner, BlTerm term) {
  return intern_label(interner, term, bl_label_term);
}

uint32_t bl_intern_name_label(BlInterner *interner, BlTerm name) {
  return intern_label(interner, name, bl_label_name);
}

uint32_t bl_intern_process_label(BlInterner *interner, BlTerm label) {
  g_autofree char *text = bl_process_label_dup(label);
  return bl_intern_text(interner, text);
}

static void append_items(GString *name, BlTerm list, const char *separator) {
  BlItems items = bl_items_of(list);
  for (BlTerm item; name->len < BL_MAX_NAME_BYTES && bl_items_next(&items, &item);) {
    g_autofree char *text =
        bl_term_is_atom(item) ? bl_term_dup_atom(item) : bl_term_dup_text(item, BL_MAX_NAME_BYTES);
    if (*text && !bl_term_is(item, "nil") && !bl_term_is(item, "undefined"))
      g_string_append_printf(name, "%s%s", name->len ? separator : "", bl_atom_as_shown(text));
  }
}

uint32_t bl_intern_span_name(BlInterner *interner, BlTerm event, BlTerm parts, bool shows_event) {
  BlFun function;
  Memo *memo = recall(interner, shows_event ? AS_SPAN : AS_ROUTE, event.bytes, event.size + parts.size);
  if (memo->id)
    return memo->id;
  GString *name = g_string_truncate(interner->label, 0);
  if (bl_term_mfa(event, &function, &(BlTerm){0})) {
    g_autofree char *module = bl_term_dup_atom(function.module);
    g_autofree char *own = bl_term_dup_atom(function.function);
    g_string_printf(name, "%s%s%s/%u", bl_atom_as_shown(module),
                    bl_atom_as_shown(module) == module ? ":" : ".", own, function.arity);
  } else if (shows_event || bl_items_of(parts).left == 0) {
    append_items(name, event, ".");
  }
  if (parts.bytes)
    append_items(name, parts, " ");
  return memo->id = bl_intern_text(interner, name->str);
}

uint32_t bl_intern_program(BlInterner *interner, const char *command) {
  bool is_one_word = !command[strcspn(command, " \t\n='\";|&<>()$`")];
  g_autofree char *program = is_one_word ? g_strdup(command) : bl_command_dup_program(command);
  return bl_intern_text(interner, program);
}

uint32_t bl_intern_reason_label(BlInterner *interner, BlTerm reason) {
  return intern_label(interner, reason, bl_label_reason);
}

uint32_t bl_intern_message_label(BlInterner *interner, BlTerm message, uint64_t hash) {
  Memo *memo = &interner->messages[hash % MESSAGE_SLOTS];
  if (memo->key != hash || memo->id == 0)
    *memo = (Memo){hash, intern_label(interner, message, bl_label_message)};
  return memo->id;
}

uint64_t bl_intern_digest(BlInterner *interner, BlTerm message, uint64_t hash, uint64_t (*digest)(BlTerm)) {
  DigestMemo *memo = &interner->digests[hash % MESSAGE_SLOTS];
  if (memo->key != hash || memo->digest == 0)
    *memo = (DigestMemo){hash, digest(message)};
  return memo->digest;
}

uint32_t bl_intern_function_of(BlInterner *interner, BlTerm module, const char *name, uint32_t arity) {
  BlFunction function = {define_atom(interner, module),
                         bl_definitions_intern_text(interner->definitions, name), arity, BL_FUNCTION_ERLANG};
  return function.module ? bl_definitions_intern_function(interner->definitions, function) : 0;
}

static uint32_t define_fun(BlInterner *interner, const BlFun *fun) {
  g_autofree char *name =
      fun->function.bytes ? bl_term_dup_atom(fun->function) : g_strdup_printf("fun-%u", fun->index);
  return bl_intern_function_of(interner, fun->module, name, fun->arity);
}

uint32_t bl_intern_fun(BlInterner *interner, const BlFun *fun) {
  const uint64_t parts[] = {
      bl_hash(fun->module.bytes, fun->module.size),
      fun->function.bytes ? bl_hash(fun->function.bytes, fun->function.size) : fun->index, fun->arity};
  Memo *memo = recall(interner, AS_FUN, parts, sizeof parts);
  if (memo->id == 0)
    memo->id = define_fun(interner, fun);
  return memo->id;
}

uint32_t bl_intern_mfa(BlInterner *interner, BlTerm mfa) {
  Memo *memo = recall(interner, AS_MFA, mfa.bytes, mfa.size);
  BlFun fun;
  BlTerm last;
  if (memo->id != 0 || !bl_term_mfa(mfa, &fun, &last))
    return memo->id;
  /* Arguments differ from call to call, so such a function is remembered without them. */
  if (last.bytes[0] != BL_TAG_BYTE)
    memo = recall(interner, AS_FUNCTION + (uint64_t)fun.arity, mfa.bytes, (size_t)(last.bytes - mfa.bytes));
  if (memo->id == 0)
    memo->id = define_fun(interner, &fun);
  return memo->id;
}

static uint32_t intern_frame(BlInterner *interner, BlTerm frame) {
  if (!bl_term_is_atom(frame))
    return bl_intern_mfa(interner, frame);
  Memo *memo = recall(interner, AS_FRAME, frame.bytes, frame.size);
  g_autofree char *name = memo->id ? NULL : bl_term_dup_atom(frame);
  if (name)
    memo->id = bl_definitions_intern_named(
        interner->definitions, bl_term_is(frame, "garbage_collect") ? BL_FUNCTION_GC : BL_FUNCTION_NATIVE, "",
        name);
  return memo->id;
}

uint32_t bl_intern_stack(BlInterner *interner, BlTerm frames) {
  enum { DEEPEST = 256 };
  uint64_t key = bl_hash_with(bl_hash(frames.bytes, frames.size), AS_STACK);
  Memo *memo = &interner->messages[key % MESSAGE_SLOTS];
  if (memo->key == key && memo->id)
    return memo->id;
  uint32_t functions[DEEPEST];
  size_t depth = 0;
  BlItems items = bl_items_of(frames);
  for (BlTerm frame; depth < DEEPEST && bl_items_next(&items, &frame);)
    depth += (functions[depth] = intern_frame(interner, frame)) != 0;
  *memo = (Memo){key, bl_definitions_intern_stack(interner->definitions, functions, depth)};
  return memo->id;
}

uint32_t bl_intern_dump(BlInterner *interner, const char *dump, size_t size) {
  if (!interner->frames)
    interner->frames = bl_frames_new(interner->definitions);
  bl_backtrace_read_dump(interner->frames, dump, size);
  return bl_frames_take_stack(interner->frames);
}

static uint32_t define_address(BlInterner *interner, BlAddress address) {
  address.source = interner->source;
  return bl_definitions_intern_address(interner->definitions, address);
}

uint32_t bl_intern_pid(BlInterner *interner, BlTerm pid_or_port) {
  Memo *memo = recall(interner, AS_PID, pid_or_port.bytes, pid_or_port.size);
  BlPid pid;
  if (memo->id != 0 || !bl_term_pid(pid_or_port, &pid))
    return memo->id;
  uint32_t id =
      define_address(interner, (BlAddress){.kind = pid.is_port ? BL_ADDRESS_PORT : BL_ADDRESS_PROCESS,
                                           .number = pid.number,
                                           .serial = pid.serial,
                                           .node = bl_intern_atom(interner, pid.node),
                                           .creation = pid.creation});
  /* The node's atom may have taken the slot. */
  recall(interner, AS_PID, pid_or_port.bytes, pid_or_port.size)->id = id;
  return id;
}

uint32_t bl_intern_destination(BlInterner *interner, BlTerm destination) {
  BlTerm parts[2] = {destination};
  bool has_node = bl_term_tuple(destination, parts, 2) == 2;
  if (!bl_term_is_atom(parts[0]))
    return bl_intern_pid(interner, destination);
  Memo *memo = recall(interner, AS_NAME, destination.bytes, destination.size);
  if (memo->id == 0)
    memo->id = define_address(interner, (BlAddress){.kind = BL_ADDRESS_NAME,
                                                    .number = define_atom(interner, parts[0]),
                                                    .node = has_node ? define_atom(interner, parts[1]) : 0});
  return memo->id;
}

uint32_t bl_intern_alias(BlInterner *interner, BlTerm reference) {
  BlPid origin = bl_term_reference_origin(reference);
  Memo *memo = recall(interner, AS_ALIAS + (uint64_t)origin.creation, origin.node.bytes, origin.node.size);
  if (memo->id == 0)
    memo->id = define_address(interner, (BlAddress){.kind = BL_ADDRESS_ALIAS,
                                                    .node = define_atom(interner, origin.node),
                                                    .creation = origin.creation});
  return memo->id;
}

uint32_t bl_intern_scheduler(BlInterner *interner, uint32_t number) {
  Memo *memo = recall(interner, AS_SCHEDULER, &number, sizeof number);
  if (memo->id == 0)
    memo->id = define_address(interner, (BlAddress){.kind = BL_ADDRESS_SCHEDULER, .number = number});
  return memo->id;
}
