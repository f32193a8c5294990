/* Steps through a job's threads for a machine: requests and waits, dependencies, and collectives,
 * which become their messages. It knows nothing of time; a machine pulls each action from it, and
 * says when that starts and ends. */
#pragma once
#include "mpi/job.h"

typedef struct WlProgram WlProgram;

/* The op is of any kind but a collective, a wait, a signal or an await. */
typedef struct {
    WlOp op;
    guint32 token;
    guint32 phase; /* how many times its thread has waited before it; 0 in a graph */
    WlTime not_before;
} WlAction;

typedef enum { WL_PULL_ACTION, WL_PULL_BLOCKED, WL_PULL_FINISHED } WlPull;

/* `wake` is called with a thread whose last pull was blocked, when it may be no longer. */
WlProgram *wl_program_new(const WlJob *job, WlHandler wake, void *context);
void wl_program_free(WlProgram *program);

/* What a machine does around one rank's collective. A wrapped one has a WL_OP_ENTER before its ops
 * and a WL_OP_LEAVE after them. */
typedef struct {
    enum { WL_WRAP_NOTHING, WL_WRAP_IN_COPIES, WL_WRAP_IN_KERNEL } kind;
    WlBytes before, after; /* the amounts of those two */
} WlWrapping;

/* The function is asked at each call, and gets the program's context. */
void wl_program_wrap_collectives(WlProgram *program,
                                 WlWrapping (*wrap)(void *context, guint32 rank, const WlOp *op));

/* `clock` is the thread's own time. */
WlPull wl_program_pull(WlProgram *program, guint32 thread, WlTime clock, WlAction *action);

/* Pulls only from the collectives that the thread has begun, whatever its main line is doing. */
gboolean wl_program_pull_collectives(WlProgram *program, guint32 thread, WlAction *action);

/* Only this pulls the ops that follow a kernel's WL_OP_ENTER. They do not wake the thread. */
gboolean wl_program_pull_kernels(WlProgram *program, guint32 thread, WlAction *action);

/* Each action is started, and then ended. The time may lie ahead of the engine's. */
void wl_program_start(WlProgram *program, guint32 thread, guint32 token, WlTime time);
void wl_program_end(WlProgram *program, guint32 thread, guint32 token, WlTime time);

/* Starts to bring what a thread's next calls need into the processor's cache. Each depth follows
 * pointers in what the one before has brought, so call 0 well before 1. */
void wl_program_prefetch(const WlProgram *program, guint32 thread, int depth);

guint32 wl_program_rank(const WlProgram *program, guint32 thread);
gboolean wl_program_has_finished(const WlProgram *program, guint32 thread);

/* Fails if threads are stuck because too many collectives were under way at once. */
gboolean wl_program_check_room(const WlProgram *program, GError **error);

/* Whether a blocked thread is waiting for that action, and not just for others. */
gboolean wl_program_waits_for(const WlProgram *program, guint32 thread, guint32 token);
