/* A rank's helper handles its packets while the program does something else. It is one of:
 *
 *   a progress thread   spins on a core, handles any packet, and advances nonblocking collectives
 *   a socket thread     spins on a core, and does all of TCP's sending and receiving
 *   the adapter         matches what comes over the network, and runs rendezvous
 *   a kernel            runs collectives on the rank's accelerator, and handles every packet
 *
 * It does one thing an event, in step with the engine. Its time is in no rank's buckets, but where
 * it shares a core the rank sees it as stolen. */
#include "mpi/host.h"

void wl_helper_rouse(WlHost *host, guint32 rank)
{
    WlHostThread *helper = wl_host_helper(host, rank);
    if (helper->state == WL_THREAD_IDLE)
        wl_host_schedule(host, helper, MAX(wl_engine_now(host->engine), helper->core.clock));
}

gboolean wl_helper_advance(WlHost *host, WlHostThread *actor, guint32 owner, gboolean may_hold)
{
    WlAction action;
    if (!wl_program_pull_collectives(host->program, owner, &action))
        return FALSE;
    wl_host_perform(host, actor, owner, &action, may_hold);
    return TRUE;
}

static gboolean advance_kernels(WlHost *host, WlHostThread *kernel)
{
    const WlWorkload *workload = host->job->workload;
    WlAction action;
    for (guint32 owner = wl_workload_first_thread(workload, kernel->rank);
         owner < wl_workload_first_thread(workload, kernel->rank + 1); owner++) {
        if (wl_program_pull_kernels(host->program, owner, &action)) {
            wl_host_perform(host, kernel, owner, &action, FALSE);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean do_one_thing(WlHost *host, WlHostThread *helper)
{
    WlFifo *own_inbox = &host->annexes[helper->rank].helper_inbox;
    const WlWorkload *workload = host->job->workload;
    gboolean does_all =
        host->system->mpi.progress.mode == WL_PROGRESS_THREAD && helper->role != WL_ROLE_KERNEL;
    if (helper->held) {
        wl_host_end_held(host, helper);
        return TRUE;
    }
    WlFifo *inbox = does_all && !own_inbox->head ? &host->ranks[helper->rank].inbox : own_inbox;
    if (inbox->head) {
        wl_protocol_handle(host, helper, wl_fifo_pop(inbox, &host->packets));
        wl_host_note(host, helper, "progress");
        return TRUE;
    }
    for (guint32 owner = wl_workload_first_thread(workload, helper->rank);
         does_all && owner < wl_workload_first_thread(workload, helper->rank + 1); owner++)
        if (!host->threads[owner].polling && wl_helper_advance(host, helper, owner, TRUE))
            return TRUE;
    return helper->role == WL_ROLE_KERNEL && advance_kernels(host, helper);
}

void wl_helper_run(WlHost *host, WlHostThread *helper)
{
    WlTime now = wl_engine_now(host->engine);
    wl_core_wait_until(&helper->core, now);
    while (wl_core_next_turn(&helper->core) <= now) {
        if (helper->streaming || !do_one_thing(host, helper)) {
            helper->state = helper->streaming ? WL_THREAD_STALLED : WL_THREAD_IDLE;
            return;
        }
    }
    wl_host_schedule(host, helper, wl_core_next_turn(&helper->core));
}
