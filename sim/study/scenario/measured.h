/* What a scenario says was measured on a real machine, and which run predicts each point. */
#pragma once
#include "study/study.h"

typedef struct {
    const char *at;   /* the value of the series' `by`; NULL in a series of one value */
    WlBytes bytes;    /* `at`, where that is a size */
    double value;     /* in the unit of the series' field: microseconds, or MB/s */
    gboolean is_span; /* but a file's rate is the microseconds in which the run's bytes moved */
    gboolean fitted;
    const char *origin;
} WlMeasuredPoint;

/* Its text is borrowed from the scenario's file. */
typedef struct {
    const char *field; /* a time or a rate among wl_field_find()'s */
    gboolean is_rate;
    const char *by; /* the input that tells the points apart */
    const char *credit;
    const WlConfig *source;
    GArray *points; /* WlMeasuredPoint */
} WlMeasured;

/* Reads a `measured` setting, which may be NULL, into an array of WlMeasured. */
GArray *wl_measured_read(const WlConfig *setting, GError **error);

/* Gives a benchmark that has no sizes those that were measured. */
void wl_measured_lend_sizes(const GArray *measured, WlRequest *request);

/* Whether the points still describe the runs once that option has changed. */
gboolean wl_measured_survives(const WlMeasured *series, WlOption option);

/* Refuses a point that several runs would answer, and counts those that none does. */
gboolean wl_measured_check(const WlMeasured *series, const WlStudy *study, guint *unanswered,
                           GError **error);

/* What was measured, in the unit of the series' field, for the run that predicts the point. */
double wl_measured_value(const WlMeasuredPoint *point, const WlCase *one);

/* The point that a run predicts, or NULL. */
const WlMeasuredPoint *wl_measured_find(const WlMeasured *series, const WlCase *one);
