/* Bounds on spans that the options and the tracer share. beamline_spans.erl has those on names too. */
#pragma once

enum {
  BL_MOST_LIBRARIES = 128,
  BL_LONGEST_KEY_PATH = 8, /* or name of an event, in atoms */
  BL_MOST_NAME_PARTS = 4,
  BL_MOST_SPAN_SOURCES = 32, /* functions, or pairs of probes */
  BL_LONGEST_PROBE_MARK = 64,
  BL_LONGEST_NAME_PART = 200,
  BL_MOST_NAMES_OF_A_LIBRARY = 500,
  BL_MOST_SPAN_NAMES = 2000,
};
