#include "core/record/tracer/stacks/unwind.h"

#include "core/record/tracer/stacks/code-map.h"
#include "core/record/tracer/stacks/lock-code.h"

#include <link.h>
#include <string.h>

enum { MOST_FRAMES = 64, MOST_REMEMBERED = 8, DWARF_RBP = 6, DWARF_RSP = 7, UNKNOWN_REGISTER = 255 };

/* How to find the frame's address, which lies just above its return address, and the caller's rbp. */
typedef struct {
  uint64_t base; /* a register */
  int64_t offset;
  int64_t rbp_offset; /* from the frame's address; 0 while rbp is unchanged */
} Rule;

/* Reading past the end gives zeros. */
typedef struct {
  const uint8_t *at;
  const uint8_t *end;
} Bytes;

static uint64_t read_fixed(Bytes *bytes, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size && bytes->at < bytes->end; i++)
    value |= (uint64_t)*bytes->at++ << 8 * i;
  return value;
}

static uint64_t read_leb128(Bytes *bytes, bool is_signed) {
  uint64_t value = 0;
  uint64_t byte = 0x80;
  unsigned shift = 0;
  for (; byte & 0x80 && shift < 63; shift += 7)
    value |= ((byte = read_fixed(bytes, 1)) & 0x7f) << shift;
  return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static void skip_block(Bytes *bytes) {
  uint64_t size = read_leb128(bytes, false);
  bytes->at += size < (uint64_t)(bytes->end - bytes->at) ? size : (uint64_t)(bytes->end - bytes->at);
}

typedef struct {
  Rule rule;
  Rule remembered[MOST_REMEMBERED];
  unsigned n_remembered;
  uint64_t location; /* from the function's start */
} Machine;

enum {
  CFA_NOP = 0x00,
  CFA_ADVANCE_1 = 0x02,
  CFA_ADVANCE_2,
  CFA_ADVANCE_4,
  CFA_UNDEFINED = 0x07,
  CFA_REMEMBER = 0x0a,
  CFA_RESTORE_STATE,
  CFA_DEFINE,
  CFA_DEFINE_REGISTER,
  CFA_DEFINE_OFFSET,
  CFA_DEFINE_EXPRESSION,
  CFA_ARGUMENTS_SIZE = 0x2e,
  /* These have an operand in their low six bits. */
  CFA_ADVANCE = 0x40,
  CFA_OFFSET = 0x80,
  CFA_RESTORE = 0xc0,
};

/* False for an instruction that compilers do not emit for ordinary functions. */
static bool execute(Machine *machine, Bytes *program) {
  unsigned code = (unsigned)read_fixed(program, 1);
  unsigned operand = code % CFA_ADVANCE;
  Rule *rule = &machine->rule;
  switch (code >= CFA_ADVANCE ? code - operand : code) {
  case CFA_ADVANCE:
    machine->location += operand;
    return true;
  case CFA_ADVANCE_1:
  case CFA_ADVANCE_2:
  case CFA_ADVANCE_4:
    machine->location += read_fixed(program, (size_t)1 << (code - CFA_ADVANCE_1));
    return true;
  case CFA_OFFSET:
  case CFA_RESTORE: {
    uint64_t words = code < CFA_RESTORE ? read_leb128(program, false) : 0;
    rule->rbp_offset = operand == DWARF_RBP ? (int64_t)(-8 * words) : rule->rbp_offset;
    return true;
  }
  case CFA_REMEMBER:
    machine->remembered[machine->n_remembered++ % MOST_REMEMBERED] = *rule;
    return true;
  case CFA_RESTORE_STATE:
    *rule = machine->remembered[--machine->n_remembered % MOST_REMEMBERED];
    return true;
  case CFA_DEFINE:
  case CFA_DEFINE_REGISTER:
  case CFA_DEFINE_OFFSET:
    rule->base = code == CFA_DEFINE_OFFSET ? rule->base : read_leb128(program, false);
    rule->offset = code == CFA_DEFINE_REGISTER ? rule->offset : (int64_t)read_leb128(program, false);
    return true;
  case CFA_DEFINE_EXPRESSION:
    rule->base = UNKNOWN_REGISTER;
    skip_block(program);
    return true;
  case CFA_ARGUMENTS_SIZE:
    read_leb128(program, false);
    return true;
  default:
    return code == CFA_NOP;
  }
}

static bool run(Machine *machine, Bytes program, uint64_t until) {
  bool is_sound = true;
  while (is_sound && program.at < program.end && machine->location <= until)
    is_sound = execute(machine, &program);
  return is_sound;
}

/* An entry of .eh_frame, after its length. It is empty unless it lies within the segment. */
static Bytes open_entry(const uint8_t *entry, Bytes segment) {
  Bytes bytes = {entry, segment.end};
  uint64_t length = entry >= segment.at && entry < segment.end ? read_fixed(&bytes, 4) : UINT64_MAX;
  return length <= (uint64_t)(segment.end - bytes.at) && length != UINT64_MAX
             ? (Bytes){bytes.at, bytes.at + length}
             : (Bytes){segment.end, segment.end};
}

/* A function's entry refers to a common one, whose instructions come first. */
static bool read_rule(const uint8_t *entry, Bytes segment, uint64_t offset, Rule *rule) {
  Bytes own = open_entry(entry, segment);
  const uint8_t *link = own.at;
  Bytes common = open_entry(link - read_fixed(&own, 4), segment);
  read_fixed(&own, 4);
  uint64_t size = read_fixed(&own, 4);
  read_fixed(&common, 5);
  bool is_usual = read_fixed(&common, 1) == 'z';
  while (read_fixed(&common, 1) != 0)
    continue;
  is_usual = is_usual && read_leb128(&common, false) == 1 && (int64_t)read_leb128(&common, true) == -8;
  read_fixed(&common, 1);
  skip_block(&common);
  skip_block(&own);
  Machine machine = {.rule.base = UNKNOWN_REGISTER};
  bool is_read = is_usual && offset < size && run(&machine, common, UINT64_MAX) && run(&machine, own, offset);
  *rule = machine.rule;
  return is_read;
}

/* .eh_frame_hdr is a sorted table of each function's start and entry, as distances from itself. */
static bool search_table(Bytes header, Bytes segment, uintptr_t address, Rule *rule, uintptr_t *start) {
  enum { USUAL_ENCODINGS = 0x3b031b01 };
  const uint8_t *base = header.at;
  bool is_usual = read_fixed(&header, 4) == USUAL_ENCODINGS;
  read_fixed(&header, 4);
  size_t count = read_fixed(&header, 4);
  int32_t row[2];
  if (!is_usual || count == 0 || count > (size_t)(header.end - header.at) / sizeof row)
    return false;
  size_t low = 0;
  for (size_t high = count; high - low > 1;) {
    size_t middle = (low + high) / 2;
    memcpy(row, header.at + middle * sizeof row, sizeof row);
    *((uintptr_t)base + (uintptr_t)(intptr_t)row[0] <= address ? &low : &high) = middle;
  }
  memcpy(row, header.at + low * sizeof row, sizeof row);
  *start = (uintptr_t)base + (uintptr_t)(intptr_t)row[0];
  return read_rule(base + row[1], segment, address - *start, rule);
}

static Bytes find_segment(const struct dl_phdr_info *object, uint32_t type, uintptr_t address) {
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
       segment++) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    const uint8_t *bytes = (const uint8_t *)start; /* NOLINT(performance-no-int-to-ptr) */
    if (segment->p_type == type && segment->p_flags & PF_R &&
        (!address || address - start < segment->p_filesz))
      return (Bytes){bytes, bytes + segment->p_filesz};
  }
  return (Bytes){0};
}

typedef struct {
  uintptr_t address;
  bool is_found;
  bool is_own;
  Rule rule;
  uintptr_t start; /* of its function */
} Search;

/* No object is unloaded during this call, so its segments can be read in place. */
static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
  Search *search = data;
  if (!find_segment(object, PT_LOAD, search->address).at)
    return 0;
  Bytes header = find_segment(object, PT_GNU_EH_FRAME, 0);
  Bytes segment = header.at ? find_segment(object, PT_LOAD, (uintptr_t)header.at) : header;
  search->is_own = find_segment(object, PT_LOAD, (uintptr_t)unwind_to_jit).at != NULL;
  search->is_found =
      segment.at && search_table(header, segment, search->address, &search->rule, &search->start);
  return 1;
}

static bool read_word(const NativeStack *stack, uintptr_t address, uintptr_t *word) {
  uintptr_t index = (address - stack->registers.rsp) / sizeof *word;
  if (index < stack->count)
    *word = stack->words[index];
  return index < stack->count;
}

Unwound unwind_to_jit(const NativeStack *stack) {
  Unwound unwound = {0};
  Registers registers = stack->registers;
  for (int depth = 0; depth < MOST_FRAMES && !code_map_has(registers.rip); depth++) {
    Search search = {.address = registers.rip - (depth > 0)};
    dl_iterate_phdr(search_object, &search);
    unwound.is_in_tracer |= search.is_own;
    unwound.is_in_lock |= lock_code_has(search.start, depth > 0);
    if (!search.is_found || (search.rule.base != DWARF_RSP && search.rule.base != DWARF_RBP))
      return unwound;
    uintptr_t frame =
        (search.rule.base == DWARF_RSP ? registers.rsp : registers.rbp) + (uintptr_t)search.rule.offset;
    /* Once rbp has been popped, its slot lies below the copy. */
    if (search.rule.rbp_offset)
      read_word(stack, frame + (uintptr_t)search.rule.rbp_offset, &registers.rbp);
    if (!read_word(stack, frame - sizeof frame, &registers.rip))
      return unwound;
    registers.rsp = frame;
  }
  unwound.registers = code_map_has(registers.rip) ? registers : (Registers){0};
  return unwound;
}
