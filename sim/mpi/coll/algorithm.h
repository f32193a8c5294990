/* A collective is the messages that it sends. An algorithm is a function that gives one member's
 * next step, or one that gives the next of the calls that it is made of; no schedule is stored. A
 * new one is a function in this folder and a row in algorithm.c. */
#pragma once
#include "base/units.h"
#include "mpi/coll/layout.h"
#include "mpi/coll/rings.h"
#include "system/collectives.h"

#define WL_NOBODY (-1)

typedef struct WlAlgorithm WlAlgorithm;
typedef struct WlTreeShape WlTreeShape;

typedef enum {
    WL_KEY_SEGMENT, /* bytes; 0 leaves the vector whole */
    WL_KEY_RADIX,
    WL_KEY_WINDOW, /* 0 is no limit */
    WL_KEY_LEADERS,
    WL_KEY_INSIDE,   /* a WlInside */
    WL_KEY_CHANNELS, /* 0 leaves it to the library */
    WL_KEY_PROTOCOL, /* a WlFraming */
    WL_KEYS
} WlChoiceKey;

typedef enum {
    WL_INSIDE_BINOMIAL,
    WL_INSIDE_LINEAR,
    WL_INSIDE_KNOMIAL,
    WL_INSIDE_SHARED,
    WL_INSIDE_RELEASE_GATHER,
    WL_INSIDES
} WlInside;

typedef struct {
    const WlAlgorithm *algorithm;
    gboolean is_node_aware;
    guint32 settings[WL_KEYS];
} WlChoice;

/* What one member of an alltoallv sends. */
typedef struct {
    WlBytes *counts; /* if NULL, every block is `bytes` */
    WlBytes bytes;
} WlSentRow;

/* Sizes are as in workload/op.h. */
typedef struct {
    WlCollective collective;
    guint32 size; /* at least 2 */
    guint32 member;
    guint32 root;
    WlBytes bytes;
    const WlBytes *counts; /* by place in the communicator */

    /* What rules may choose by, as all members agree on these. */
    guint32 nodes; /* that hold a member */
    WlBytes block; /* the vector, or a member's block, or their mean; 0 if members cannot know it */
    gboolean is_nonblocking;
    guint32 ppn;           /* members on the fullest node */
    WlBytes total;         /* `size` times `block`, before the mean was rounded */
    guint8 is_inner;       /* it is a stage of another call */
    guint8 sends_trains;   /* see nvls.c */
    guint8 is_one_element; /* the vector cannot be cut */

    /* A stage may run on some of the communicator. Member i is then at place order[i]; or, if there
     * are bounds, it is the first of order[bounds[i]] to order[bounds[i + 1] - 1], and has the
     * blocks of them all. */
    const guint32 *order;
    const guint32 *bounds;
    const WlLayout *layout; /* NULL if each member counts as a node */
    const WlRings *rings;   /* NULL unless accelerators run it */
    const WlSentRow *rows;  /* by place, where an alltoallv relays blocks */
    WlChoice choice;
} WlCall;

/* A message is in one of these groups, so that a step can wait for some and not for others. */
enum { WL_GROUP_MAIN, WL_GROUP_EVEN, WL_GROUP_ODD, WL_MESSAGE_GROUPS };
enum {
    WL_SPARE_MAIN = 1 << WL_GROUP_MAIN,
    WL_SPARE_AHEAD = 1 << WL_GROUP_EVEN | 1 << WL_GROUP_ODD,
    WL_SPARE_ALL = WL_SPARE_MAIN | WL_SPARE_AHEAD,
};

/* Copy, post the receive, post the send, wait for both and all before them, and then reduce. */
typedef struct {
    gint32 from; /* members, or WL_NOBODY */
    gint32 to;
    /* What is sent: `bytes` from `offset` of the vector, or of that many blocks from `first` on,
     * counting round. */
    guint32 first, blocks;
    WlBytes offset, bytes;
    WlBytes copied, reduced;
    guint32 packed; /* blocks of the copy that lie apart; its op has that as `peer` */
    guint32 slack;  /* how many of a group may be left unfinished by the wait */
    guint8 spared;  /* a bit for each group that is not waited for */
    guint8 receive_group, send_group;
    guint8 flags;   /* the send's: WL_OP_SYNCHRONOUS or WL_OP_IN_SWITCHES */
    guint8 channel; /* messages match within one */
    guint8 nic;
    guint8
        framing; /* with WL_FRAMING_FLAG the bytes lie in shared memory, and the message is empty */
} WlStep;

#define WL_EMPTY_STEP ((WlStep){.from = WL_NOBODY, .to = WL_NOBODY})

/* How far a strand has come. An algorithm has one strand, or several that run at once. */
typedef struct {
    guint32 index; /* of the step */
    guint8 strand, strands;
    /* The algorithm's own, from zero. */
    guint8 phase, parity;
    guint32 turn, part;
    gint32 parent;
    guint32 children;
    WlBytes offset, end, segment;
} WlCursor;

/* Fills a step that comes empty, and may stay so. Returns FALSE past the last. */
typedef gboolean WlStepFunction(const WlCall *call, WlCursor *cursor, WlStep *step);

/* Turns a copy of a call into its stage number `index`, and returns FALSE past the last. A stage
 * with fewer than two members is skipped; one with no algorithm is left to the library's rules. */
typedef gboolean WlStageFunction(WlCall *call, guint32 index);

/* The name of the algorithm that runs in the place of this one, or NULL if it serves the call. */
typedef const char *WlFallback(const WlCall *call, const WlChoice *choice);

typedef guint32 WlStrandCount(const WlCall *call);

/* For an algorithm in which every member of a large call keeps to a few peers: a number that is the
 * same for members whose nodes send the same at about the same times. See mpi/fold.h. */
typedef guint64 WlPlaceFunction(const WlCall *call);

typedef enum { WL_NODES_OPTIONAL, WL_NODES_NEVER, WL_NODES_ALWAYS } WlNodeAwareness;

struct WlAlgorithm {
    const char *name;
    const char *node_name;
    WlCollective collective;
    const char *description;
    guint32 keys;         /* a bit for each WlChoiceKey that its flat form takes */
    WlStepFunction *step; /* it has this or stages */
    WlStageFunction *stage;
    WlStrandCount *strands; /* NULL for one */
    WlFallback *fallback;
    WlPlaceFunction *place; /* may be NULL */
    const WlTreeShape *shape;
    guint32 radix;           /* if not 0, in place of the setting */
    guint32 segment, window; /* the settings' defaults */
    WlNodeAwareness nodes;
    gboolean relays; /* members pass on blocks that are not their own */
};

/* Every algorithm, ending with one whose name is NULL. */
const WlAlgorithm *wl_algorithms(void);

/* Sets `block` and `total` from the call's other fields. */
void wl_call_measure(WlCall *call);

/* A member's place in the communicator. */
static inline guint32 wl_call_place(const WlCall *call, guint32 member)
{
    return call->order ? call->order[call->bounds ? call->bounds[member] : member] : member;
}
