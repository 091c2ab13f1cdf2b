#include "core/record/tracer/stacks/bifs.h"

#include "core/record/tracer/stacks/program.h"

#include <string.h>

enum { FEWEST_BIFS = 300, MOST_BIFS = 1024 };

/* The beginning of one of the VM's, which have more words in some releases than in others. */
typedef struct {
  Mfa name;
  uintptr_t function;
} Entry;

enum { FEWEST_ENTRY_WORDS = 4, MOST_ENTRY_WORDS = 6 };

static Entry table[MOST_BIFS];
static size_t n_bifs;

static bool is_entry(const uintptr_t *words) {
  return is_atom_word(words[0]) && is_atom_word(words[1]) && (uint32_t)words[2] <= UINT8_MAX && words[3] != 0;
}

static bool copy_entries(const uintptr_t *words, size_t count, size_t first, size_t stride) {
  while (first >= stride && is_entry(words + first - stride))
    first -= stride;
  n_bifs = 0;
  for (size_t at = first; n_bifs < MOST_BIFS && at + stride <= count && is_entry(words + at); at += stride)
    memcpy(&table[n_bifs++], words + at, sizeof *table);
  return n_bifs >= FEWEST_BIFS;
}

/* It is the long run of entries around that of a BIF which every release has. */
static bool copy_table(const uintptr_t *words, size_t count, void *data) {
  for (size_t known = 0; known + MOST_ENTRY_WORDS <= count; known++)
    for (size_t stride = FEWEST_ENTRY_WORDS;
         words[known] == atoms.erlang && words[known + 1] == *(const Term *)data &&
         stride <= MOST_ENTRY_WORDS;
         stride++)
      if (copy_entries(words, count, known, stride))
        return true;
  return false;
}

bool bifs_find_table(ErlNifEnv *env) {
  return n_bifs >= FEWEST_BIFS || program_search_data(copy_table, &(Term){enif_make_atom(env, "phash2")});
}

bool bifs_find_at(const uint8_t *code, size_t size, Mfa *bif) {
  uintptr_t address = 0;
  memcpy(&address, code, size < sizeof address ? size : sizeof address);
  for (const Entry *entry = table; entry < table + n_bifs; entry++) {
    if (entry->function == (entry->function >> 32 ? address : (uint32_t)address)) {
      *bif = entry->name;
      return true;
    }
  }
  return false;
}
