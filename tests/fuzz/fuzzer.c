/* libFuzzer's entry points. BEAMLINE_FUZZ_TARGET names the target, and BEAMLINE_FUZZ_FOLDER is for its files.
 */
#include "tests/fuzz/targets.h"

/* An import costs a hundred parsings. */
enum { ONE_GOES_ON_IN = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size); // NOLINT(readability-identifier-naming)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { // NOLINT(readability-identifier-naming)
  const FuzzTarget *target = fuzz_targets;
  while (target->name && g_strcmp0(target->name, g_getenv("BEAMLINE_FUZZ_TARGET")) != 0)
    target++;
  if (!target->name)
    g_error("BEAMLINE_FUZZ_TARGET names no folder of tests/fuzz/inputs");
  g_autoptr(GBytes) input = g_bytes_new(bytes, size);
  fuzz_run(target, input, g_bytes_hash(input) % ONE_GOES_ON_IN == 0, g_getenv("BEAMLINE_FUZZ_FOLDER"));
  return 0;
}
