#include "core/record/tracer/stacks/lock-code.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Taking a free lock to write calls nothing, so the last two count only while they call. */
static const char *const names[] = {"ethr_event_swait",   "ethr_event_wait",        "erts_proc_lock_failed",
                                    "event_wait",         "event_wait.constprop.0", "ethr_mutex_lock",
                                    "ethr_rwmutex_rwlock"};
enum { NAMES = sizeof names / sizeof *names, FIRST_TAKING = NAMES - 2 };

static uintptr_t functions[NAMES];

/* The executable is listed first. */
static int note_base(struct dl_phdr_info *object, size_t size, void *base) {
  *(uintptr_t *)base = object->dlpi_addr;
  return 1;
}

static bool lies_within(const ElfW(Shdr) * section, size_t size) {
  return section->sh_offset <= size && section->sh_size <= size - section->sh_offset;
}

static void search_symbols(const char *file, const ElfW(Shdr) * table, const ElfW(Shdr) * texts,
                           uintptr_t base) {
  for (size_t at = 0; at + sizeof(ElfW(Sym)) <= table->sh_size; at += sizeof(ElfW(Sym))) {
    ElfW(Sym) symbol;
    memcpy(&symbol, file + table->sh_offset + at, sizeof symbol);
    for (size_t i = 0; i < NAMES && symbol.st_value && symbol.st_name < texts->sh_size; i++)
      if (strncmp(file + texts->sh_offset + symbol.st_name, names[i], texts->sh_size - symbol.st_name) == 0)
        functions[i] = base + symbol.st_value;
  }
}

static void search_file(const char *file, size_t size) {
  const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file;
  uintptr_t base = 0;
  dl_iterate_phdr(note_base, &base);
  if (size < sizeof *header || header->e_shoff > size || header->e_shoff % sizeof base != 0 ||
      header->e_shnum > (size - header->e_shoff) / sizeof(ElfW(Shdr)))
    return;
  const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff);
  for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++)
    if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) && table->sh_link < header->e_shnum &&
        lies_within(table, size) && lies_within(&sections[table->sh_link], size))
      search_symbols(file, table, &sections[table->sh_link], base);
}

void lock_code_find(void) {
  int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return;
  off_t size = lseek(descriptor, 0, SEEK_END);
  void *file = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  close(descriptor);
  if (file == MAP_FAILED)
    return;
  search_file(file, (size_t)size);
  munmap(file, (size_t)size);
}

bool lock_code_has(uintptr_t function, bool is_calling) {
  for (size_t i = 0; function && i < (is_calling ? NAMES : FIRST_TAKING); i++)
    if (functions[i] == function)
      return true;
  return false;
}
