/* The thresholds that decide a finding. docs/reference/findings.md lists them for users. */
#pragma once

#include "core/base/span.h"

#define BL_MICROSECOND_NS INT64_C(1000)

/* Severity, by a finding's cost as a share of the range. */
#define BL_MENTIONED_SHARE 0.05
#define BL_WARNING_SHARE 0.2
#define BL_CRITICAL_SHARE 0.45
#define BL_WARNING_LEAST_NS (100 * BL_MILLISECOND_NS)
#define BL_WARNING_AT_ANY_SHARE_NS BL_SECOND_NS
#define BL_MOST_OF_A_KIND 5
/* A cause takes in its symptom if it accounts for this much of the symptom's cost. */
#define BL_CAUSE_LEAST_SHARE 0.3

#define BL_MENTIONED_TRACER_SHARE 0.2

#define BL_SERIAL_WAITERS 2.5
#define BL_SERIAL_HELD_SHARE 0.7
#define BL_SERIAL_IDLE_SCHEDULERS 0.5
#define BL_SERIAL_LEAST_NS (3 * BL_MILLISECOND_NS)
#define BL_SERIAL_WARNING_SHARE 0.1
#define BL_SERIAL_CHAIN_SHARE 0.5
#define BL_SERIAL_LONGEST_CHAIN 16
/* Those who ask for nothing count as waiting only if they are alike and fed this often each. */
#define BL_SERIAL_FEEDS_EACH 5

/* A scheduler with a queue is busy. The time between short runs is not in a trace, so it may show only this.
 */
#define BL_BUSY_SHARE 0.5
#define BL_IDLE_SHARE 0.2
#define BL_SAMPLES_IN_AN_EPISODE 3
#define BL_SATURATION_SAVING 0.5 /* by twice as many schedulers */
#define BL_SATURATED_QUEUE 2.5   /* for each scheduler */
#define BL_DIRTY_SATURATED_QUEUE 2.0

#define BL_IMBALANCE_QUEUE 2.0

#define BL_BACKLOG_CALLS 20
#define BL_BACKLOG_MESSAGES 50
#define BL_BACKLOG_SHARE 0.3
#define BL_BACKLOG_AT_ANY_SHARE_NS (400 * BL_MILLISECOND_NS)
#define BL_HUGE_MAILBOX 1000

#define BL_STALL_NS (2 * BL_MILLISECOND_NS)
#define BL_LONG_RUN_NS (10 * BL_MILLISECOND_NS)
#define BL_VERY_LONG_RUN_NS (100 * BL_MILLISECOND_NS)
/* Long runs are a process's own doing if they are this share of its runs, or of the node's stalled time. */
#define BL_HABITUAL_SHARE 0.1
#define BL_DOMINANT_SHARE 0.7
/* The operating system does not keep one thread waiting this long while others run. */
#define BL_LONGEST_TIME_SLICE_NS (25 * BL_MILLISECOND_NS)

/* Nor does a quota stop all of them for this long. */
#define BL_LONGEST_THROTTLING_NS (100 * BL_MILLISECOND_NS)

#define BL_STARVED_SHARE 0.75
#define BL_STARVED_LEAST_CORES 0.25
#define BL_STALLED_SHARE 0.25

#define BL_SUSPENSION_NS BL_MILLISECOND_NS

#define BL_GC_SHARE 0.3
#define BL_GC_PAUSE_NS (50 * BL_MILLISECOND_NS)
#define BL_GC_TRACING_NS (2 * BL_MICROSECOND_NS) /* what tracing adds to a collection */

#define BL_LARGE_MESSAGE_BYTES 32000
#define BL_COPY_NS_PER_BYTE 4
#define BL_COPYING_WARNING_SHARE 0.1

#define BL_SHORT_LIFE_NS (20 * BL_MILLISECOND_NS)
#define BL_CHURN_LIVES 2000
#define BL_CHURN_PER_SECOND 2000
#define BL_CHURN_RUNNING_NS (25 * BL_MICROSECOND_NS)
#define BL_CHURN_WARNING_SHARE 0.1
#define BL_SPAWN_NS (5 * BL_MICROSECOND_NS)

#define BL_CRASH_LOOP_RESTARTS 3
#define BL_CRASH_LOOP_SHARE 0.5

#define BL_CYCLE_NS (5 * BL_MILLISECOND_NS)
#define BL_STUCK_NS BL_SECOND_NS
#define BL_LONGEST_CYCLE 64

#define BL_HOT_SHARE 0.2 /* of a node's CPU time */
#define BL_HOT_WARNING_CORES 0.2
/* Others wait for it if they wait so many times longer than its processes run, and it is this share of that.
 */
#define BL_HOT_QUEUEING 1.5
#define BL_HOT_AWAITED_SHARE 0.5

#define BL_SEARCHING_SHARE 0.3 /* of a process's CPU time */
#define BL_SEARCHED_MESSAGES 100

#define BL_POOL_WAITS 10
#define BL_POOL_WAITERS 1.5
#define BL_POOL_HANDED_SHARE 0.6
#define BL_POOL_WAIT_TO_HOLD 0.5

#define BL_POLLING_CROWD 3
#define BL_POLLING_SHARE 0.5 /* of a role's time */
#define BL_POLLING_STEADY_SHARE 0.7

#define BL_SLOW_PEER_NS (15 * BL_MILLISECOND_NS)
#define BL_SLOW_PEER_SHARE 0.4 /* of a role's time */

#define BL_GROWTH_LEAST_NS (500 * BL_MILLISECOND_NS)
#define BL_GROWTH_LEAST_BYTES 1000000
/* A warning takes this much, and either this share of the node's memory or a pace that doubles that so soon.
 */
#define BL_GROWTH_WARNING_BYTES 3000000
#define BL_GROWTH_WARNING_SHARE 0.05
#define BL_GROWTH_DOUBLING_SECONDS 3600
#define BL_GROWTH_ATOMS 1000
#define BL_CODE_BYTES_PER_ATOM 50

#define BL_LEAK_COUNT 100

#define BL_TAIL_REQUESTS 100
#define BL_TAIL_LEAST_NS (15 * BL_MILLISECOND_NS)
#define BL_TAIL_RATIO 8 /* of the p99 to the p50 */
#define BL_TAIL_EPISODES 2

/* memory_holder: of a crash dump's largest holders, one with this share or with so many messages. It is a
 * warning from so many bytes on, and a smaller part of the VM itself is not named. */
#define BL_DUMP_HOLDERS_JUDGED 100
#define BL_DUMP_SHARE 0.15
#define BL_DUMP_MESSAGES 10000
#define BL_DUMP_LEAST_BYTES 100000000

/* lock_contention: this share of a node's CPU time. It is a warning from so many cores on. */
#define BL_LOCK_SHARE 0.1
#define BL_LOCK_WARNING_CORES 0.2
