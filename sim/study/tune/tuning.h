/* Finds, among the algorithms that a library can be told to use, the best at each size and job
 * size, and writes that in the library's own terms.
 *
 * A candidate is judged by the figure that the suite leads with: the mean over ranks, or for IMB
 * the slowest rank. A mean can be lowered by letting most ranks leave early, so a candidate that
 * makes the slowest rank slower never wins. */
#pragma once
#include "study/runner.h"

/* The gain below which the default is kept. */
#define WL_TUNING_MARGIN 1.03

typedef enum { WL_TUNES_OPENMPI, WL_TUNES_INTEL } WlTuningTarget;

typedef struct {
    int number;   /* the library's; 0 for its default */
    char *choice; /* in the language of rules */
    gint64 segment, fanout;
    gint64 radix; /* where the library has one for the whole collective; otherwise 0 */
    gboolean is_stand_in;
} WlTunedChoice;

typedef struct {
    guint32 ranks;
    WlBytes rule_size; /* what the library's rules compare */
    GArray *cases;     /* guint by candidate: its place in the study, or WL_NOT_TRIED */
    guint winner;      /* the default is candidate 0 */
} WlTunedPoint;

#define WL_NOT_TRIED G_MAXUINT

typedef struct {
    WlCollective collective;
    WlRequest *request;
    WlStudy *study;
    GArray *candidates;    /* WlTunedChoice */
    GArray *points;        /* WlTunedPoint, by ranks and then by size */
    gboolean ignores_size; /* its rules cannot tell sizes apart */
} WlTuned;

typedef struct {
    WlTuningTarget target;
    int version; /* of Open MPI; see env/openmpi.h */
    gboolean by_slowest_rank;
    GPtrArray *tuned; /* WlTuned */
    GPtrArray *warnings;
} WlTuning;

/* `options` has bench's options, and `collectives` ends with NULL. Checks every run. */
WlTuning *wl_tuning_new(const WlRequest *options, const char *const *collectives, GError **error);
void wl_tuning_free(WlTuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTuning, wl_tuning_free)

/* Makes the runs, as wl_study_run() does, and finds the winners. */
gboolean wl_tuning_run(WlTuning *tuning, WlRunner *runner, GError **error);

/* The default's time over a candidate's, by the figure that is judged. */
double wl_tuning_gain(const WlTuning *tuning, const WlTuned *tuned, const WlTunedPoint *point,
                      guint candidate);

/* An Open MPI rules file, or a script that exports Intel MPI's variables. */
char *wl_tuning_text(const WlTuning *tuning);

/* In candidates.c, for tuning.c. The first is the default. */
GArray *wl_candidates_new(const WlTuning *tuning, const WlSystem *system, WlCollective collective);

/* Whether I_MPI_CBWR asks for results that the choice would spoil. */
gboolean wl_spoils_reproducibility(const WlSystem *system, WlCollective collective,
                                   const char *choice);

/* In winners.c, likewise. */
void wl_tuning_find_winners(const WlTuning *tuning, WlTuned *tuned);
