/* Runs a trace without time or hardware: only the order in which its ops can happen. */
#pragma once
#include "mpi/program.h"

/* Is told of each op as it starts, and of each message as its thread comes to need its end. A
 * thread is made to wait only when it has nothing else to start. */
typedef struct WlPrompter WlPrompter;
struct WlPrompter {
    /* Returns a number by which the other two calls name the op. */
    guint32 (*begin)(WlPrompter *prompter, guint32 rank, const WlOp *op);
    void (*match)(WlPrompter *prompter, guint32 rank, guint32 receive, gint32 source, gint32 tag);
    void (*end)(WlPrompter *prompter, guint32 rank, guint32 number);
};

/* With `synchronous`, the program's own standard sends end only once they are matched. Fails with
 * WL_ERROR_DEADLOCK if the trace cannot finish so. `prompter` may be NULL. */
gboolean wl_rehearse(const WlWorkload *trace, gboolean synchronous, WlPrompter *prompter,
                     GError **error);

/* Warns if the trace finishes only because some of its sends are buffered. */
void wl_warn_if_needs_eager(const WlWorkload *trace, GPtrArray *warnings);
