/* The limits on input, which docs/limits.md states. Each is well above real use, and is checked
 * before the work or the memory that it bounds is spent. */
#pragma once

/* A job. The largest message, times the largest job, still fits in 64 bits. */
#define WL_RANKS_LIMIT (1 << 22)
#define WL_BYTES_LIMIT ((WlBytes)1 << 40)

/* A study. */
#define WL_RUNS_LIMIT 200000
#define WL_RANGE_LIMIT 100000 /* values of one range */
#define WL_SHARDS_LIMIT 100000
#define WL_CANDIDATES_LIMIT 2000 /* that a purchase weighs */

/* Text, in bytes. The files named here are held whole; all others are streamed. */
#define WL_LINE_LIMIT (32 << 20)         /* holds an alltoallv of a million ranks */
#define WL_SETTINGS_LIMIT (32 << 20)     /* a .cfg file, with all that it includes */
#define WL_DESCRIPTION_LIMIT (128 << 20) /* of a machine */
#define WL_SCRIPT_LIMIT (1 << 20)        /* a job script, a rules file or DUMPI's meta file */
#define WL_BANNER_LIMIT (32 << 10)       /* above a file's first line of content */

/* Structure. */
#define WL_NESTING_LIMIT 64 /* of brackets, in a .cfg file or a lesson's formula */
#define WL_XML_NESTING_LIMIT 200
#define WL_INCLUDES_LIMIT 256
#define WL_BASES_LIMIT 32       /* in a chain of files that name each other as base or part */
#define WL_GROUP_LIMIT 1000     /* libconfig checks each name against all others in its group */
#define WL_VARIABLES_LIMIT 2000 /* that a job script sets */
#define WL_INTERRUPTIONS_LIMIT 2000000 /* in a load's list */

/* A compressed file may grow to this many bytes, and beyond them to this many times its size. */
#define WL_EXPANSION_LIMIT (256 << 20)
#define WL_EXPANSION_RATIO_LIMIT 500
