/* Simulates one of each set of nodes that do alike, in a job whose collectives run as kernels.
 *
 * A link is one channel's connection between two nodes, in a ring or a tree of many. Any other
 * traffic ties its nodes into a cell, as a pipeline does with a model's copy. Cells with the same
 * ops and the same place in the rings or trees are alike, and one stands in for them all:
 *
 *     ring    ... (7) --> 0 --> 1 --> (2) ...     0 and 1 are simulated, and 1 stands in for 7
 *
 * When 1 sends a slice to 2, 7 sends the same to 0, on its own path, and the slice has arrived when
 * both have crossed. The other links of 2 and 7 repeat their stand-ins' too, so that each crossing
 * meets its usual traffic at both ends. A link has the mean latency of those that are like it.
 *
 * Left out: traffic further off. So a job is folded only if no link between switches has more to
 * carry than the busiest NIC, and no link's latency is far from that mean. Only eager slices are
 * repeated, so one that needs a handshake also rules it out.
 *
 *   fold_survey.c  what each rank does, and whether the fabric would hold it up
 *   fold.c         the choice of stand-ins
 *   fold_slices.c  the slices on links, during the run */
#pragma once
#include "mpi/device.h"

typedef struct {
    guint32 sender, receiver;
    guint32 communicator;
    guint32 channel;
    WlTime latency;
    WlTime hop_time;   /* the least of its slices', which takes the correction */
    WlTime correction; /* from its latency to the mean */
    /* The links that repeat what it sends: a list, by number from 1. */
    guint32 first_follower, next_follower;
    guint32 credits; /* of a follower: slices that have arrived only on the link that it repeats */
    WlFifo held;     /* and packets that have arrived only on itself */
} WlFoldLink;

/* Colours are digests, equal where nodes do alike. */
typedef struct {
    guint32 cell;     /* its cell's lowest node, or on the way to that */
    guint64 work;     /* the colour of its ops and its hardware */
    guint64 place;    /* and that of its place in rings and trees */
    double link_cost; /* picoseconds a byte on the slowest of its links; 0 if it has none */
} WlFoldNode;

typedef struct {
    GArray *links;       /* WlFoldLink, by sender */
    guint32 *first_link; /* by rank, and one more */
    WlFoldNode *nodes;
    gboolean has_trees;
} WlSurvey;

struct WlFold {
    WlSurvey survey;
    guint32 *stand_ins; /* by rank */
    WlMap link_numbers; /* of those that carry slices, by wl_fold_key() */
};

static inline WlFoldLink *wl_fold_link(const WlSurvey *survey, guint32 index)
{
    return &g_array_index(survey->links, WlFoldLink, index);
}

static inline gboolean wl_fold_simulates(const WlFold *fold, guint32 rank)
{
    return fold->stand_ins[rank] == rank;
}

static inline WlKey wl_fold_key(const WlFoldLink *link)
{
    return wl_key(link->sender, link->receiver, link->communicator, link->channel);
}

/* fold_survey.c */

/* Whether the first rank's sends, times the ranks, reach that many. */
gboolean wl_survey_sends(WlHost *host, guint64 messages);

/* Returns why the job cannot be folded, or NULL. Each node's `cell` is then final. */
const char *wl_survey_make(WlSurvey *survey, WlHost *host);
void wl_survey_clear(WlSurvey *survey);

/* fold.c */

/* For a host with its protocols, before its threads begin. NULL if every rank is to run. */
WlFold *wl_fold_new(WlHost *host);

/* Gives the ranks that did not run their stand-ins' finishing times, and frees it. */
void wl_fold_end(WlFold *fold, const WlHost *host);

/* fold_slices.c, for slices between nodes. These take the place of wl_move_start() and of
 * wl_protocol_accept(). */
void wl_fold_send(WlHost *host, const WlMove *move, const WlCause *cause);
void wl_fold_accept(WlHost *host, guint32 packet);
