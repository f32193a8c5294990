/* The file that `wirelag measure` writes: our CSV under a line with its version. Rows that repeat
 * are rounds of one measurement, and some name a direct figure in place of a benchmark. */
#pragma once

#define WL_MEASURE_FORMAT 1
#define WL_MEASURE_HEADING "# wirelag measure, format "
#define WL_MEASURE_COLUMNS "benchmark,nodes,ppn,bytes,time_us,bandwidth_MBps"
#define WL_MEASURE_END "# wirelag measure, end"
#define WL_MEASURE_ALONE "# wirelag measure needs at least 2 ranks, and has 1"

#define WL_MEASURE_SEND_OVERHEAD "send-overhead"
#define WL_MEASURE_RECEIVE_OVERHEAD "receive-overhead"
#define WL_MEASURE_GAP "gap"
#define WL_MEASURE_EAGER_LIMIT "eager-limit"
#define WL_MEASURE_COPY_RATE "copy-rate"
#define WL_MEASURE_REDUCE_RATE "reduce-rate"
#define WL_MEASURE_NOISE_PERIOD "noise-period"
#define WL_MEASURE_NOISE_DURATION "noise-duration"
