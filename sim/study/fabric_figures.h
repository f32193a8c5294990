/* What a run did to the fabric. Times are picoseconds, and what only packets show is NAN without
 * them. */
#pragma once
#include "base/tail.h"

/* A report that only a page asks for is left out where it would say little, or cost much. */
typedef enum { WL_FABRIC_UNASKED, WL_FABRIC_FOR_PAGE, WL_FABRIC_ASKED } WlFabricWish;

#define WL_HOT_LINKS 8
#define WL_MAIN_USERS 3
#define WL_MOST_TAILS 2

/* Of one link, or of a tier's links together. */
typedef struct {
    guint32 tier;
    double bytes;
    double utilisation; /* of the time, from 0 to 1; a tier's mean over its used links */
    double wait;        /* of the mean packet, for the link */
    double blocked;     /* share of the time; a tier's largest */
    double most_queued; /* bytes */
    double packets, drops, pauses, marks;
} WlLinkFigures;

typedef struct {
    char name[80];
    WlLinkFigures figures;
} WlNamedLink;

/* A tier that joins one level to the next counts as two: its links up, and those down. */
typedef struct {
    char name[48];
    guint32 links, used;
    double highest; /* utilisation */
    WlLinkFigures figures;
} WlTierFigures;

/* The nodes at one end of a link's traffic: how many, and the largest of them. */
typedef struct {
    guint32 count;
    guint32 nodes[WL_MAIN_USERS];
    double shares[WL_MAIN_USERS];
} WlEnds;

typedef struct {
    guint32 link; /* its place in the report's */
    struct {
        char name[64];
        double share; /* 0 past the last */
    } jobs[WL_MAIN_USERS];
    WlEnds senders, receivers;
} WlHotLink;

typedef struct {
    GArray *tiers; /* WlTierFigures; NULL if there is no report */
    GArray *links; /* WlNamedLink, by the topology's link, without those that are removed */
    WlTime span;
    guint32 hot_count, tail_count;
    WlHotLink hot[WL_HOT_LINKS];
    struct {
        char name[32];
        WlTail tail;
    } tails[WL_MOST_TAILS];
} WlFabricFigures;
