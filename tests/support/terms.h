/* Terms and trace files from text, for cases that no VM gives on demand.
 *
 * The text is Erlang's, without spaces: {a,'B',[1,-2]}. Besides, <85> is a pid, #5 a port, &7 a reference,
 * "abc" a binary, and @12 a wall-clock time 12 µs into the recording. <85:b@h> is a pid of another node,
 * and [alias|&7] has a tail. */
#pragma once

#include "tests/support/support.h"

/* Without the version byte. */
GByteArray *test_term(const char *text);

/* A trace-port file with a record for each term in the text. White space parts them. */
GByteArray *test_trace(const char *text);
const char *test_write_trace(const char *name, const char *text);
TestRecording test_import_text(const char *text);

#define US(microseconds) ((int64_t)(microseconds)*1000)
