/* MPI's matching of sends to receives: a post meets the oldest one of the other side that fits it,
 * wildcards included. Each operation is O(1), however many posts wait. */
#pragma once
#include "mpi/program.h"

typedef struct WlMatcher WlMatcher;

/* A receive, or the envelope of a send. */
typedef struct {
    guint32 receiver; /* rank */
    guint32 context;  /* twice the communicator, plus 1 for a collective's messages */
    gint32 source;
    gint32 tag;
    guint32 thread; /* that posted it */
    guint32 token;  /* of its action */
    guint32 item;   /* for the caller */
    guint32 place;
    WlBytes bytes;
    WlTime posted;  /* for the caller */
    guint32 serial; /* the matcher's count of the posts that it has kept, which may wrap round */
    guint phase : 24;
    guint collective : 5;
    guint is_send : 1;
    guint holds_sender : 1; /* a send that cannot end until it is matched */
    guint on_device : 1;    /* for the caller */
} WlPost;
G_STATIC_ASSERT(WL_COLLECTIVES < 32);

/* Field by field: a copy of a struct that was just built waits for all earlier stores. */
static inline void wl_post_set(WlPost *restrict post, const WlAction *action, guint32 rank,
                               guint32 thread)
{
    const WlOp *op = &action->op;
    gboolean is_send = op->kind != WL_OP_RECEIVE && op->kind != WL_OP_PROBE;
    post->receiver = is_send ? (guint32)op->peer : rank;
    post->context = 2 * op->communicator + ((op->flags & WL_OP_IN_COLLECTIVE) != 0);
    post->source = is_send ? (gint32)rank : op->peer;
    post->tag = op->tag;
    post->thread = thread;
    post->token = action->token;
    post->item = 0;
    post->place = op->place;
    post->bytes = op->amount;
    post->posted = 0;
    /* With this, the bits are not merged into a word that must first come from memory. */
    memset((char *)post + offsetof(WlPost, serial), 0, sizeof *post - offsetof(WlPost, serial));
    post->phase = action->phase & 0xffffffU;
    post->collective = op->collective & 31U;
    post->is_send = is_send != 0;
}

static inline WlPost wl_post_of(const WlAction *action, guint32 rank, guint32 thread)
{
    WlPost post;
    wl_post_set(&post, action, rank, thread);
    return post;
}

/* Prepares for the wildcards that the workload uses. */
WlMatcher *wl_matcher_new(const WlWorkload *workload);
void wl_matcher_free(WlMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlMatcher, wl_matcher_free)

/* Takes out the post's partner and returns TRUE, or keeps a copy of the post to wait for one. */
gboolean wl_matcher_meet(WlMatcher *matcher, const WlPost *post, WlPost *partner);

/* Starts to bring what a post's meeting needs into the processor's cache; call depth 0 well before
 * 1. Depth 1 gives the likeliest partner, which is only good for more prefetching, or NULL. */
const WlPost *wl_matcher_prefetch(const WlMatcher *matcher, const WlPost *post, int depth);

/* The serial number of the post that was kept last. */
guint32 wl_matcher_latest(const WlMatcher *matcher);

/* Returns TRUE if a send that fits the probe is waiting, or keeps the probe to wait for one. */
gboolean wl_matcher_probe(WlMatcher *matcher, const WlPost *probe);

/* Takes out a probe that waits for this send, which wl_matcher_meet() has just kept. */
gboolean wl_matcher_take_probe(WlMatcher *matcher, const WlPost *send, WlPost *probe);

/* Whether every send so far has met a receive of its own phase. Such a program would also run with
 * every send synchronous: once all ranks have posted one phase, each wait that ends it is met. */
gboolean wl_matcher_is_in_phase(const WlMatcher *matcher);

/* The WlPosts that still wait, oldest first. */
GArray *wl_matcher_leftovers(const WlMatcher *matcher);
