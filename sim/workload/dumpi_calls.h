/* The calls that a DUMPI stream can hold. Records have no length, so each needs its layout.
 *
 * A layout has a letter for each argument, in the order stored:
 *
 *   b h i l   an integer of 1, 2, 4 or 8 bytes      B H I   a count, then that many of them
 *   r o       `i`: the caller's rank; the root      R       a count, then that many `I`
 *   t T U     text; a list of it; a list of lists   s       statuses
 *   @         the next is stored only by the root   A       MPI_Init's arguments */
#pragma once
#include <glib.h>

enum { WL_DUMPI_COUNTED_CALLS = 290, WL_DUMPI_END_OF_STREAM = 293 };

/* Calls that a replay treats alike. Those from WL_DUMPI_SEND on communicate. */
typedef enum {
    WL_DUMPI_LOCAL,
    WL_DUMPI_NOT_MPI,
    WL_DUMPI_FILE_IO,
    WL_DUMPI_INIT,
    WL_DUMPI_FINALIZE,
    WL_DUMPI_TYPE,    /* variant: WlDumpiTypeCall */
    WL_DUMPI_GROUP,   /* variant: WlDumpiGroupCall */
    WL_DUMPI_QUERY,   /* variant: WlDumpiQuery */
    WL_DUMPI_REQUEST, /* variant: WlDumpiRequestCall */
    WL_DUMPI_SEND,    /* variant: the op's flags */
    WL_DUMPI_ISEND,   /* variant: the op's flags */
    WL_DUMPI_RECEIVE,
    WL_DUMPI_IRECEIVE,
    WL_DUMPI_SENDRECV, /* variant: whether it has one buffer for both */
    WL_DUMPI_START,
    WL_DUMPI_WAIT, /* variant: WlDumpiWhich */
    WL_DUMPI_TEST, /* variant: WlDumpiWhich */
    WL_DUMPI_PROBE,
    WL_DUMPI_IPROBE,
    WL_DUMPI_COLLECTIVE,   /* variant: WlCollective */
    WL_DUMPI_COMMUNICATOR, /* variant: WlDumpiCommunicatorCall */
    WL_DUMPI_WINDOW,       /* variant: WlDumpiWindowCall */
    WL_DUMPI_UNSUPPORTED,  /* variant: the argument that is a new communicator, plus 1, or 0 */
} WlDumpiKind;

typedef enum {
    WL_DUMPI_CONTIGUOUS,
    WL_DUMPI_VECTOR,
    WL_DUMPI_INDEXED,
    WL_DUMPI_STRUCT,
    WL_DUMPI_SUBARRAY,
    WL_DUMPI_SAME_SIZE,
    WL_DUMPI_TYPE_FORGET,
} WlDumpiTypeCall;

typedef enum {
    WL_DUMPI_GROUP_OF,
    WL_DUMPI_UNION,
    WL_DUMPI_INTERSECTION,
    WL_DUMPI_DIFFERENCE,
    WL_DUMPI_INCLUDE,
    WL_DUMPI_EXCLUDE,
    WL_DUMPI_INCLUDE_RANGES,
    WL_DUMPI_EXCLUDE_RANGES,
    WL_DUMPI_GROUP_OF_WINDOW,
    WL_DUMPI_GROUP_UNKNOWN,
} WlDumpiGroupCall;

typedef enum { WL_DUMPI_SIZE, WL_DUMPI_RANK } WlDumpiQuery;

/* A persistent send's variant is WL_DUMPI_SEND_INIT plus the op's flags. */
typedef enum {
    WL_DUMPI_REQUEST_FREE,
    WL_DUMPI_CANCEL,
    WL_DUMPI_RECEIVE_INIT,
    WL_DUMPI_SEND_INIT,
} WlDumpiRequestCall;

typedef enum {
    WL_DUMPI_ONE,
    WL_DUMPI_ONE_KEPT, /* MPI_Request_get_status */
    WL_DUMPI_ANY,
    WL_DUMPI_SOME,
    WL_DUMPI_ALL,
} WlDumpiWhich;

typedef enum {
    WL_DUMPI_DUP,
    WL_DUMPI_CREATE,
    WL_DUMPI_SPLIT,
    WL_DUMPI_CART,
    WL_DUMPI_CART_SUB,
    WL_DUMPI_GRAPH,
    WL_DUMPI_FREE,
} WlDumpiCommunicatorCall;

typedef enum {
    WL_DUMPI_WIN_CREATE,
    WL_DUMPI_WIN_FREE,
    WL_DUMPI_PUT,
    WL_DUMPI_GET,
    WL_DUMPI_ACCUMULATE,
    WL_DUMPI_FENCE,
    WL_DUMPI_LOCK,
    WL_DUMPI_UNLOCK,
    WL_DUMPI_POST,
    WL_DUMPI_WIN_START,
    WL_DUMPI_COMPLETE,
    WL_DUMPI_WIN_WAIT,
    WL_DUMPI_WIN_TEST,
} WlDumpiWindowCall;

typedef struct {
    const char *name;
    const char *layout;
    guint8 kind; /* WlDumpiKind */
    guint8 variant;
} WlDumpiCall;

/* NULL for an id that has no layout. */
const WlDumpiCall *wl_dumpi_call(guint id);
