#include "core/record/tracer/stacks/program.h"

#include "core/record/tracer/stacks/peek.h"
#include "core/record/tracer/state.h"

#include <link.h>

enum { MOST_SEGMENTS = 16, LARGEST_SEGMENT = 64 << 20 };

typedef struct {
  struct iovec ranges[MOST_SEGMENTS];
  unsigned count;
} Segments;

/* The executable is listed first. */
static int list_segments(struct dl_phdr_info *object, size_t size, void *data) {
  Segments *segments = data;
  for (int i = 0; i < object->dlpi_phnum && segments->count < MOST_SEGMENTS; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && segment->p_memsz <= LARGEST_SEGMENT)
      segments->ranges[segments->count++] =
          peek_range((object->dlpi_addr + segment->p_vaddr) & ~(uintptr_t)7, segment->p_memsz);
  }
  return 1;
}

bool program_search_data(bool (*search)(const uintptr_t *words, size_t count, void *data), void *data) {
  Segments segments = {0};
  dl_iterate_phdr(list_segments, &segments);
  bool is_found = false;
  for (unsigned i = 0; i < segments.count && !is_found; i++) {
    size_t size = segments.ranges[i].iov_len;
    uintptr_t *copy = table_new(size);
    is_found = copy && search(copy, peek_ranges(&segments.ranges[i], 1, copy, size) / sizeof *copy, data);
    table_free(copy, size);
  }
  return is_found;
}
