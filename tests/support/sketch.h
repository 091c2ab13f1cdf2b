/* Builds a recording event by event, as the recorder would have made it. Times are in
 * milliseconds, and may be given in any order. A function is spelled "module:name". */
#pragma once

#include "core/ingest/ingest.h"
#include "core/model/log.h"
#include "tests/support/support.h"

typedef struct TestSketch TestSketch;

TestSketch *sketch_new(uint32_t schedulers, double duration_ms);

/* The processes that are added from now on are on this node. Series are always of the first. */
void sketch_add_node(TestSketch *sketch, const char *name, uint32_t schedulers);

/* Frees the sketch. */
TestRecording sketch_finish(TestSketch *sketch);

/* One that was there from the start. `name` may be NULL. The first is <0.1.0>. */
uint32_t sketch_process(TestSketch *sketch, const char *name, const char *entry);
uint32_t sketch_spawn(TestSketch *sketch, uint32_t parent, const char *entry, double at_ms);
void sketch_exit(TestSketch *sketch, uint32_t process, double at_ms, const char *reason);

typedef struct {
  uint32_t process;
  double from_ms, to_ms;
  uint16_t scheduler; /* 1 if it is not given */
  BlOutState then;    /* waiting, likewise */
  const char *where;  /* it stops; may be NULL */
} SketchRun;

void sketch_run(TestSketch *sketch, SketchRun run);
void sketch_gc(TestSketch *sketch, uint32_t process, double from_ms, double to_ms);

typedef struct {
  uint32_t from, to;
  double sent_ms, received_ms; /* The second is 0 for one that is never received. */
  const char *label;
  BlMessageRole role; /* A reply answers its receiver's last request. A timer has no sender. A table that is
                         given away has no send. */
  uint32_t size;
} SketchMessage;

void sketch_message(TestSketch *sketch, SketchMessage message);

/* A series that is read every 10 ms, and goes straight from one value to the other. */
void sketch_series(TestSketch *sketch, BlMetric metric, const char *subject, double first, double last);

/* A sample every 4 ms within the span. `stack` has the functions between spaces, the innermost first. One
 * with no module is native. */
void sketch_samples(TestSketch *sketch, uint32_t process, const char *profile, const char *stack,
                    double from_ms, double to_ms);

/* Scans every 50 ms find its heap going straight from one size to the other, and the node's memory with it.
 */
void sketch_heap(TestSketch *sketch, uint32_t process, double first_bytes, double last_bytes);

uint32_t sketch_port(TestSketch *sketch, uint32_t owner, const char *driver);
