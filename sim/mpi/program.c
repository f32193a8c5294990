#include "mpi/program.h"

#include "base/error.h"
#include "base/hot.h"
#include "base/pages.h"
#include "mpi/program_state.h"

enum { PROGRESS_INTERVAL = 1 << 14, INLINE_REQUESTS = 64 };

/* The kinds of op that a machine never sees. */
#define OWN_KINDS                                                                                  \
    (1U << WL_OP_COLLECTIVE | 1U << WL_OP_WAIT | 1U << WL_OP_WAIT_ALL | 1U << WL_OP_SIGNAL |       \
     1U << WL_OP_AWAIT)

static inline void wake_thread(void *context, guint32 index)
{
    WlProgram *program = context;
    if (program->threads[index].asleep) {
        program->threads[index].asleep = FALSE;
        program->wake(program->context, index);
    }
}

static Annex *annex_of(WlProgram *program, const Thread *thread)
{
    if (!program->annexes)
        program->annexes = g_new0(Annex, program->job->workload->threads);
    return &program->annexes[thread - program->threads];
}

WL_APART guint64 *far_request_word(Annex *annex, guint32 word)
{
    if (word > annex->request_words) {
        annex->request_bits = g_renew(guint64, annex->request_bits, 2 * (gsize)word);
        while (annex->request_words < 2 * word)
            annex->request_bits[annex->request_words++] = 0;
    }
    return &annex->request_bits[word - 1];
}

static inline guint64 *request_word(WlProgram *program, Thread *thread, guint32 request)
{
    return G_LIKELY(request < INLINE_REQUESTS)
               ? &thread->request_bits
               : far_request_word(annex_of(program, thread), request / INLINE_REQUESTS);
}

static inline guint64 request_bit(guint32 request)
{
    return (guint64)1 << request % INLINE_REQUESTS;
}

WL_APART void start_in_lane(WlProgram *program, guint32 thread, guint32 token)
{
    if (G_UNLIKELY(token & WRAPPING_BIT))
        return;
    Lane *lane = lane_of(program, token);
    lane->run.starting = FALSE;
    if (G_LIKELY(!lane->is_kernel))
        wake_thread(program, thread);
}

void wl_program_start(WlProgram *program, guint32 thread, guint32 token, WlTime time)
{
    if ((token & 3) == TOKEN_TICKET) {
        wl_graph_run_start(program->graph, token >> 2, time);
    } else if ((token & 3) == TOKEN_REQUEST) {
        program->threads[thread].wait = WAIT_NOTHING;
        wake_thread(program, thread);
    } else if ((token & 3) == TOKEN_COLLECTIVE) {
        start_in_lane(program, thread, token);
    }
}

WL_HOT void end_request(WlProgram *program, guint32 thread, guint64 *word, guint32 request,
                        WlTime time)
{
    Thread *state = &program->threads[thread];
    state->requests_end = MAX(state->requests_end, time);
    *word &= ~request_bit(request);
    state->pending--;
    wake_thread(program, thread);
}

WL_APART void end_far_request(WlProgram *program, guint32 thread, guint32 request, WlTime time)
{
    end_request(program, thread, request_word(program, &program->threads[thread], request), request,
                time);
}

/* For a token that is not a collective's own. */
WL_HOT void end_call(WlProgram *program, guint32 thread, guint32 token, WlTime time)
{
    Thread *state = &program->threads[thread];
    if ((token & 3) == TOKEN_REQUEST) {
        if (G_LIKELY(token >> 2 < INLINE_REQUESTS))
            end_request(program, thread, &state->request_bits, token >> 2, time);
        else
            end_far_request(program, thread, token >> 2, time);
        return;
    }
    state->not_before = MAX(state->not_before, time);
    if ((token & 3) == TOKEN_TICKET) {
        wl_graph_run_end(program->graph, token >> 2, time);
        return;
    }
    state->wait = WAIT_NOTHING;
    wake_thread(program, thread);
}

WL_APART void end_in_lane(WlProgram *program, guint32 thread, guint32 token, WlTime time)
{
    Thread *state = &program->threads[thread];
    if (G_UNLIKELY(program->wrap) && !wl_lane_end_op(program, state, &token))
        return;
    if (G_UNLIKELY((token & 3) != TOKEN_COLLECTIVE)) {
        end_call(program, thread, token, time);
        return;
    }
    state->not_before = MAX(state->not_before, time);
    if (G_LIKELY(!(token & WRAPPING_BIT)))
        wl_collective_end(&lane_of(program, token)->run, token >> 2);
    wake_thread(program, thread);
}

void wl_program_end(WlProgram *program, guint32 thread, guint32 token, WlTime time)
{
    if ((token & 3) == TOKEN_COLLECTIVE)
        end_in_lane(program, thread, token, time);
    else
        end_call(program, thread, token, time);
}

WL_APART void begin_collective(WlProgram *program, Thread *thread, const WlAction *call)
{
    const WlOp *op = &call->op;
    guint32 index = wl_pool_take(&program->lanes);
    if (G_UNLIKELY(index >= WL_MOST_STRANDS))
        program->calls.is_full = TRUE;
    Lane *lane = lane_at(program, index);
    lane->next = thread->first_collective;
    lane->token = call->token;
    lane->phase = call->phase;
    lane->where = op->where;
    lane->state = LANE_PLAIN;
    lane->is_kernel = FALSE;
    if (G_UNLIKELY(program->wrap))
        wl_lane_wrap(program, index, thread->rank, op);
    thread->first_collective = index;
    wl_collective_begin(&lane->run, &program->calls, thread->rank, op);
    lane->run.owner = index;
}

WL_APART gboolean pull_collectives(WlProgram *program, guint32 index, gboolean kernels,
                                   WlAction *action)
{
    Thread *thread = &program->threads[index];
    for (guint32 *link = &thread->first_collective; *link;) {
        guint32 number = *link;
        Lane *lane = lane_at(program, number);
        WlCollectiveState state = kernels != (lane->is_kernel && lane->state != LANE_OUTSIDE)
                                      ? WL_COLLECTIVE_WAITS
                                  : G_LIKELY(lane->state == LANE_PLAIN)
                                      ? advance_lane(lane, action)
                                      : wl_lane_advance_wrapped(program, number, action);
        if (state == WL_COLLECTIVE_HAS_OP) {
            action->phase = lane->phase;
            action->not_before = kernels ? 0 : thread->not_before;
            return TRUE;
        }
        if (state == WL_COLLECTIVE_WAITS) {
            link = &lane->next;
            continue;
        }
        *link = lane->next;
        wl_pool_give(&program->lanes, number);
        wl_program_end(program, index, lane->token, thread->not_before);
    }
    return FALSE;
}

WL_APART gboolean is_signalled(WlProgram *program, Thread *thread)
{
    const Annex *other = annex_of(program, &program->threads[thread->awaited]);
    if (other->signals < annex_of(program, thread)->signals_awaited)
        return FALSE;
    thread->not_before = MAX(thread->not_before, other->signalled_at);
    return TRUE;
}

/* Returns whether the thread's wait is over. */
WL_HOT gboolean end_wait(WlProgram *program, Thread *thread)
{
    if (thread->wait != WAIT_ALL && thread->wait != WAIT_REQUEST)
        return G_UNLIKELY(thread->wait == WAIT_SIGNAL) && is_signalled(program, thread);
    if (thread->wait == WAIT_ALL
            ? thread->pending
            : *request_word(program, thread, thread->awaited) & request_bit(thread->awaited))
        return FALSE;
    thread->not_before = MAX(thread->not_before, thread->requests_end);
    return TRUE;
}

static inline void count_op(WlProgram *program)
{
    if (G_LIKELY(++program->ops % PROGRESS_INTERVAL))
        return;
    const WlJob *job = program->job;
    if (job->progress && job->workload->counts.ops)
        g_atomic_int_set(job->progress, (gint)(1000 * program->ops / job->workload->counts.ops));
}

WL_APART void signal_others(WlProgram *program, Thread *thread, WlTime clock)
{
    const WlWorkload *workload = program->job->workload;
    annex_of(program, thread)->signals++;
    annex_of(program, thread)->signalled_at = MAX(clock, thread->not_before);
    for (guint32 other = wl_workload_first_thread(workload, thread->rank);
         other < wl_workload_first_thread(workload, thread->rank + 1); other++)
        wake_thread(program, other);
}

WL_APART void await_signals(WlProgram *program, Thread *thread, const WlOp *op)
{
    thread->wait = WAIT_SIGNAL;
    thread->awaited =
        wl_workload_first_thread(program->job->workload, thread->rank) + (guint32)op->peer;
    annex_of(program, thread)->signals_awaited = (guint32)op->amount;
}

/* The thread waits for an op to end, or only to start if it has a request. */
WL_HOT void begin_call(WlProgram *program, Thread *thread, WlAction *action)
{
    const WlOp *op = &action->op;
    guint32 request = op->request;
    action->phase = thread->phase;
    action->not_before = thread->not_before;
    if (request) {
        action->token = TOKEN(TOKEN_REQUEST, request);
        thread->wait = WAIT_START;
        thread->pending++;
        *request_word(program, thread, request) |= request_bit(request);
    } else {
        action->token = TOKEN_BLOCKING;
        thread->wait = WAIT_END;
        thread->phase += op->kind >= WL_OP_SEND && op->kind != WL_OP_TEST;
    }
}

WL_APART void call_collective(WlProgram *program, Thread *thread, WlTime clock, WlAction *action)
{
    begin_call(program, thread, action);
    thread->wait = action->op.request ? WAIT_NOTHING : WAIT_END;
    thread->not_before = MAX(thread->not_before, clock);
    begin_collective(program, thread, action);
}

/* Takes an op that is not for the machine. */
WL_HOT void interpret(WlProgram *program, Thread *thread, WlTime clock, WlAction *action)
{
    const WlOp *op = &action->op;
    if (op->kind == WL_OP_COLLECTIVE) {
        call_collective(program, thread, clock, action);
        return;
    }
    thread->phase++;
    if (op->kind == WL_OP_WAIT_ALL) {
        thread->wait = WAIT_ALL;
    } else if (op->kind == WL_OP_WAIT) {
        thread->wait = WAIT_REQUEST;
        thread->awaited = op->request;
    } else if (op->kind == WL_OP_AWAIT) {
        await_signals(program, thread, op);
    } else {
        signal_others(program, thread, clock);
    }
}

static inline WlPull halt(Thread *thread, gboolean has_finished)
{
    thread->asleep = !has_finished;
    thread->finished = (guint8)has_finished;
    return has_finished ? WL_PULL_FINISHED : WL_PULL_BLOCKED;
}

WL_APART WlPull pull_stream(WlProgram *program, guint32 index, WlTime clock, WlAction *action)
{
    Thread *thread = &program->threads[index];
    thread->asleep = FALSE;
    for (;;) {
        if (thread->first_collective && pull_collectives(program, index, FALSE, action))
            return WL_PULL_ACTION;
        if (thread->wait != WAIT_NOTHING) {
            if (!end_wait(program, thread))
                return halt(thread, FALSE);
            if (G_UNLIKELY(thread->at_end))
                return halt(thread, TRUE);
            thread->wait = WAIT_NOTHING;
        }
        if (G_UNLIKELY(!program->stream->next(program->stream, index, &action->op))) {
            thread->at_end = TRUE;
            thread->wait = WAIT_ALL;
            continue;
        }
        count_op(program);
        if (!(OWN_KINDS >> action->op.kind & 1)) {
            begin_call(program, thread, action);
            return WL_PULL_ACTION;
        }
        interpret(program, thread, clock, action);
    }
}

WL_APART WlPull pull_graph(WlProgram *program, guint32 index, WlAction *action)
{
    Thread *thread = &program->threads[index];
    thread->asleep = FALSE;
    for (;;) {
        if (thread->first_collective && pull_collectives(program, index, FALSE, action))
            return WL_PULL_ACTION;
        guint32 ticket = wl_graph_run_take(program->graph, index, &action->op, &action->not_before);
        if (!ticket)
            return halt(thread, wl_graph_run_finished(program->graph, thread->rank));
        count_op(program);
        action->token = TOKEN(TOKEN_TICKET, ticket);
        action->phase = 0;
        if (G_LIKELY(action->op.kind != WL_OP_COLLECTIVE))
            return WL_PULL_ACTION;
        thread->not_before = MAX(thread->not_before, action->not_before);
        begin_collective(program, thread, action);
        wl_graph_run_start(program->graph, ticket, action->not_before);
    }
}

WlPull wl_program_pull(WlProgram *program, guint32 thread, WlTime clock, WlAction *action)
{
    return program->graph ? pull_graph(program, thread, action)
                          : pull_stream(program, thread, clock, action);
}

void wl_program_prefetch(const WlProgram *program, guint32 thread, int depth)
{
    if (depth == 0) {
        __builtin_prefetch(&program->threads[thread]);
        __builtin_prefetch(&program->threads[thread].requests_end);
    }
    if (program->graph)
        wl_graph_run_prefetch(program->graph, thread, depth);
    else if (program->stream->prefetch)
        program->stream->prefetch(program->stream, thread, depth);
}

gboolean wl_program_pull_collectives(WlProgram *program, guint32 thread, WlAction *action)
{
    return pull_collectives(program, thread, FALSE, action);
}

gboolean wl_program_pull_kernels(WlProgram *program, guint32 thread, WlAction *action)
{
    return pull_collectives(program, thread, TRUE, action);
}

guint32 wl_program_rank(const WlProgram *program, guint32 thread)
{
    return program->threads[thread].rank;
}

gboolean wl_program_has_finished(const WlProgram *program, guint32 thread)
{
    return program->threads[thread].finished;
}

gboolean wl_program_check_room(const WlProgram *program, GError **error)
{
    return !program->calls.is_full ||
           wl_refuse(error,
                     "the ranks' collectives have more than %u calls or channels under way at "
                     "once, which is the limit; use fewer ranks or fewer channels",
                     WL_MOST_STRANDS - 1);
}

gboolean wl_program_waits_for(const WlProgram *program, guint32 thread, guint32 token)
{
    const Thread *state = &program->threads[thread];
    if ((token & 3) == TOKEN_COLLECTIVE)
        token = lane_of(program, token)->token;
    if ((token & 3) != TOKEN_REQUEST)
        return TRUE;
    return state->wait == WAIT_ALL || (state->wait == WAIT_REQUEST && state->awaited == token >> 2);
}

WlProgram *wl_program_new(const WlJob *job, WlHandler wake, void *context)
{
    const WlWorkload *workload = job->workload;
    WlProgram *program = g_new0(WlProgram, 1);
    program->job = job;
    program->stream = job->stream;
    program->threads = WL_PAGES_OF(Thread, workload->threads);
    for (guint32 rank = 0, thread = 0; rank < workload->ranks; rank++)
        for (; thread < wl_workload_first_thread(workload, rank + 1); thread++)
            program->threads[thread].rank = rank;
    program->lanes = WL_POOL_OF(Lane);
    wl_collective_calls_init(&program->calls, workload, job->selection, job->seats,
                             job->tally->uses);
    program->graph = workload->graph ? wl_graph_run_new(workload, wake_thread, program) : NULL;
    program->wake = wake;
    program->context = context;
    return program;
}

void wl_program_free(WlProgram *program)
{
    for (guint32 thread = 0; program->annexes && thread < program->job->workload->threads; thread++)
        g_free(program->annexes[thread].request_bits);
    for (guint32 lane = 1; lane < program->lanes.used; lane++)
        wl_collective_drop(&lane_at(program, lane)->run);
    g_clear_pointer(&program->wrappings, g_array_unref);
    if (program->graph)
        wl_graph_run_free(program->graph);
    wl_collective_calls_clear(&program->calls);
    wl_pool_clear(&program->lanes);
    g_free(program->annexes);
    wl_pages_free(program->threads);
    g_free(program);
}
