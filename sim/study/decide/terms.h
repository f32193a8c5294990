/* What a buyer asks of a decision, and on what terms: the options that are about no one run. */
#pragma once
#include "study/request.h"

#define WL_HOURS_A_YEAR 8766.0

typedef enum {
    WL_GOAL_TIME,       /* the least time for one job */
    WL_GOAL_PRICE,      /* the lowest price */
    WL_GOAL_THROUGHPUT, /* the most jobs a year */
    WL_GOAL_COST,       /* the lowest cost of a job */
} WlGoal;

typedef struct {
    gboolean has_costs; /* some option asks about money */
    gboolean has_sensitivity;
    double budget;   /* US dollars; NAN for none */
    double deadline; /* picoseconds; NAN for none */
    WlGoal goal;
    gboolean is_goal_given;
    double margin;      /* a smaller difference, as a fraction, is too close to call */
    double lifetime;    /* years */
    double electricity; /* US dollars a kilowatt-hour */
    double utilisation; /* the share of the year for which it runs jobs */
    double repeat;      /* a job is the mix this many times */
    gboolean weights_are_shares;
} WlTerms;

/* Whether the request has any of a decision's options. */
gboolean wl_request_decides(const WlRequest *request);

/* `has_quote` says that an offer has one. */
gboolean wl_terms_read(const WlRequest *request, gboolean has_quote, WlTerms *terms,
                       GError **error);

const char *wl_goal_name(WlGoal goal);

/* Reads "250000", "$250,000", "250k" or "1.2M". */
gboolean wl_dollars_parse(const char *text, double *usd, GError **error);

/* Reads a number from low to high. If `value` is NULL, *number keeps its default. */
gboolean wl_terms_read_number(const WlConfig *value, double low, double high, double *number,
                              GError **error);
