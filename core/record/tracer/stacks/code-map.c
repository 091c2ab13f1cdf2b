#include "core/record/tracer/stacks/code-map.h"

#include "core/record/tracer/stacks/bifs.h"
#include "core/record/tracer/stacks/peek.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 256, PLACES = 8192, BYTES_SEARCHED_AT_ONCE = 2048, LONGEST_FUNCTION = 4 << 20 };
enum { RECHECK_NS = 50 * 1000 * 1000, REREAD_NS = 200 * 1000 * 1000 };
enum { OPCODE_CALL = 0xe8, OPCODE_SHORT_JUMP = 0xeb, CALL_BYTES = 5 };

/* It starts with the call that raises function_clause, and ends with the jump over the call to a breakpoint.
 */
typedef struct {
  uint8_t raise[16];
  Mfa function;
  uint8_t entry[8];
} Header;

typedef struct {
  uintptr_t start;
  uintptr_t end;
} Range;

/* What is remembered of an address. */
typedef struct {
  uintptr_t address;
  uintptr_t header; /* 0 if it is in no function */
  int64_t checked_ns;
  Mfa function;
  bool has_call;
  Call call;
} Place;

static struct {
  Range ranges[MOST_RANGES];
  unsigned n_ranges;
  int64_t read_ns;
  int64_t now_ns;
  Place *places;
} map;

/* The JIT's memory is executable, and either shared with a writable copy or of no file. */
static void read_ranges(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char line[256];
  map.n_ranges = 0;
  map.read_ns = map.now_ns;
  for (bool is_start = true; maps && map.n_ranges < MOST_RANGES && fgets(line, sizeof line, maps);
       is_start = strchr(line, '\n') != NULL) {
    const char *rights = is_start ? strchr(line, ' ') : NULL;
    const char *dash = rights ? strchr(line, '-') : NULL;
    if (dash && strlen(rights) > 4 && rights[3] == 'x' && (rights[4] == 's' || !strpbrk(rights, "/[")))
      map.ranges[map.n_ranges++] = (Range){strtoul(line, NULL, 16), strtoul(dash + 1, NULL, 16)};
  }
  if (maps)
    (void)fclose(maps);
}

bool code_map_start(ErlNifEnv *env) {
  code_map_release();
  read_ranges();
  return (map.places = table_new(PLACES * sizeof *map.places)) && bifs_find_table(env);
}

void code_map_release(void) {
  table_free(map.places, PLACES * sizeof *map.places);
  memset(&map, 0, sizeof map);
}

void code_map_set_time(int64_t now_ns) {
  map.now_ns = now_ns;
}

static const Range *find_known_range(uintptr_t address) {
  for (const Range *range = map.ranges; range < map.ranges + map.n_ranges; range++)
    if (address >= range->start && address < range->end)
      return range;
  return NULL;
}

static const Range *find_range(uintptr_t address) {
  const Range *range = find_known_range(address);
  if (range || map.now_ns - map.read_ns < REREAD_NS)
    return range;
  read_ranges();
  return find_known_range(address);
}

bool code_map_has(uintptr_t address) {
  return find_known_range(address) != NULL;
}

static bool is_header(const Header *header) {
  return header->raise[0] == OPCODE_CALL && is_atom_word(header->function.module) &&
         is_atom_word(header->function.function) && header->entry[0] == OPCODE_SHORT_JUMP &&
         header->entry[3] == OPCODE_CALL;
}

static bool read_header(uintptr_t address, Header *header) {
  return peek(address, header, sizeof *header) && is_header(header);
}

static void find_header(Place *place, const Range *range) {
  uintptr_t words[(BYTES_SEARCHED_AT_ONCE + sizeof(Header)) / sizeof(uintptr_t)];
  uintptr_t last = place->address - place->address % sizeof(uintptr_t);
  for (uintptr_t end = last + sizeof(Header); last - (end - sizeof(Header)) < LONGEST_FUNCTION;
       end -= BYTES_SEARCHED_AT_ONCE) {
    uintptr_t start = end - range->start > sizeof words ? end - sizeof words : range->start;
    size_t size = peek_some(start, words, end - start);
    for (size_t at = size; at >= sizeof(Header); at -= sizeof(uintptr_t)) {
      Header header;
      memcpy(&header, (const uint8_t *)words + at - sizeof header, sizeof header);
      if (is_header(&header)) {
        place->header = start + at - sizeof header;
        place->function = header.function;
        return;
      }
    }
    if (start == range->start || size == 0)
      return;
  }
}

static bool is_still_there(Place *place) {
  Header header;
  if (!place->header || map.now_ns - place->checked_ns < RECHECK_NS)
    return true;
  place->checked_ns = map.now_ns;
  return read_header(place->header, &header) && memcmp(&header.function, &place->function, sizeof(Mfa)) == 0;
}

/* NULL for an address that is not the JIT's. */
static Place *find_place(uintptr_t address) {
  Place *place = &map.places[mix(0, address) % PLACES];
  if (place->address == address && is_still_there(place))
    return place;
  const Range *range = find_range(address);
  if (!range)
    return NULL;
  *place = (Place){address, .checked_ns = map.now_ns};
  find_header(place, range);
  return place;
}

bool code_map_find_function(uintptr_t address, Mfa *function) {
  const Place *place = address ? find_place(address) : NULL;
  /* A frame of the VM's tracing points into a header. */
  if (!place || !place->header || address < place->header + offsetof(Header, entry))
    return false;
  *function = place->function;
  return true;
}

enum { BYTES_BEFORE_A_RETURN = 48 };

static uintptr_t target_of_call(const uint8_t *call, uintptr_t return_address) {
  int32_t distance = 0;
  memcpy(&distance, call + 1, sizeof distance);
  return return_address + (uintptr_t)(intptr_t)distance;
}

/* The instructions that set a call up are those since the call before it. */
static size_t find_set_up(const uint8_t *code, uintptr_t address) {
  size_t start = BYTES_BEFORE_A_RETURN - 8;
  while (start >= CALL_BYTES && !(code[start - CALL_BYTES] == OPCODE_CALL &&
                                  code_map_has(target_of_call(code + start - CALL_BYTES, address + start))))
    start--;
  return start < CALL_BYTES ? 0 : start;
}

/* length/1 and `receive` are instructions, which are known by how they set their calls up:
 *   mov esi, Live; lea rdx, [that mov]        lea rdi, [this lea]; lea rsi, [the wait] */
static Call read_call(uintptr_t return_address) {
  static const uint8_t length[] = {0, 0, 0, 0x48, 0x8d, 0x15, 0xf4, 0xff, 0xff, 0xff};
  static const uint8_t receive[] = {0x48, 0x8d, 0x3d, 0xf9, 0xff, 0xff, 0xff, 0x48, 0x8d, 0x35};
  uint8_t code[BYTES_BEFORE_A_RETURN];
  const uint8_t *call = code + sizeof code - CALL_BYTES;
  uintptr_t address = return_address - sizeof code;
  Header header;
  if (!peek(address, code, sizeof code) || call[0] != OPCODE_CALL ||
      !code_map_has(target_of_call(call, return_address)) ||
      read_header(target_of_call(call, return_address) - offsetof(Header, entry), &header))
    return (Call){.kind = CALL_TO_FUNCTION};
  const uint8_t *set_up = code + find_set_up(code, address);
  Call found = {.kind = CALL_TO_BIF};
  for (const uint8_t *at = call - sizeof(uint32_t); at >= set_up; at--)
    if (bifs_find_at(at, (size_t)(call - at), &found.bif))
      return found;
  if (memmem(set_up, (size_t)(call - set_up), length, sizeof length))
    return (Call){CALL_TO_BIF, {atoms.erlang, atoms.length, 1}};
  bool is_receive = memmem(set_up, (size_t)(call - set_up), receive, sizeof receive) != NULL;
  return (Call){.kind = is_receive ? CALL_TO_RECEIVE : CALL_TO_RUNTIME};
}

Call code_map_find_call(uintptr_t return_address) {
  Place *place = find_place(return_address - 1);
  if (!place || !place->header)
    return (Call){.kind = CALL_TO_FUNCTION};
  if (!place->has_call)
    place->call = read_call(return_address);
  place->has_call = true;
  return place->call;
}

bool code_map_keeps_stack_in_rbp(uintptr_t address) {
  static const uint8_t move[] = {0x48, 0x89, 0xec}; /* mov rsp, rbp */
  uint8_t code[16];
  return peek(address, code, sizeof code) && memmem(code, sizeof code, move, sizeof move);
}

/* That call alone is followed by: mov rsp, rbp; dec r14; jmp. With frame pointers it is not marked. */
bool code_map_skips_message(uintptr_t return_address) {
  enum { OPCODE_JUMP = 0xe9 };
  static const uint8_t move[] = {0x48, 0x89, 0xec};
  static const uint8_t decrement[] = {0xff, 0xce};
  uint8_t code[7];
  return peek(return_address, code, sizeof code) && memcmp(code, move, sizeof move) == 0 &&
         memcmp(code + 4, decrement, sizeof decrement) == 0 &&
         (code[6] == OPCODE_JUMP || code[6] == OPCODE_SHORT_JUMP);
}
