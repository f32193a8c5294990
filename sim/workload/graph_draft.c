#include "workload/graph_draft.h"

enum { LONGEST_HEADING = 16, LONGEST_LINK = 9 };

gboolean wl_graph_draft_link(WlGraphDraft *draft, const WlEdge *edges, gsize count)
{
    WlDraftOp *ops = draft->ops;
    gboolean all_forward = TRUE;
    WL_SCRATCH_FOR (draft->scratch, i, count) {
        WlEdge edge = edges[i];
        ops[edge.to].needs++;
        ops[edge.from].successors++;
        if (G_UNLIKELY(edge.on_start))
            ops[edge.from].flags |= WL_STEP_START_LINKS;
        if (G_UNLIKELY(edge.from >= edge.to))
            all_forward = FALSE;
    }
    /* Each list is filled from its end. */
    guint32 *successors =
        wl_scratch_list_resize(draft->scratch, &draft->successors, count + draft->count);
    guint32 end = 0;
    WL_SCRATCH_FOR (draft->scratch, i, draft->count) {
        WlDraftOp *op = &ops[i];
        end += op->successors;
        op->successors = end;
        successors[end++] = WL_NO_SUCCESSOR;
    }
    WL_SCRATCH_FOR (draft->scratch, i, count) {
        WlEdge edge = edges[count - 1 - i];
        guint32 *place = &successors[--ops[edge.from].successors];
        guint32 successor = 2 * edge.to + (guint32)edge.on_start;
        if (place[1] == successor + 2)
            (ops + edge.to)[1].tally++;
        *place = successor;
    }
    return all_forward;
}

/* Whether an op is released with the one before it, next in order, and releases the same ones. */
static inline gboolean joins_step(const WlDraftOp *op, const guint32 *successors)
{
    if (op->tally != op->needs || op->needs != op[-1].needs || op->core != op[-1].core ||
        op->flags != op[-1].flags || (op->flags & WL_STEP_START_LINKS))
        return FALSE;
    const guint32 *own = successors + op->successors;
    for (const guint32 *other = successors + op[-1].successors; *own == *other; own++, other++)
        if (*own == WL_NO_SUCCESSOR)
            return TRUE;
    return FALSE;
}

static void find_steps(WlGraphDraft *draft)
{
    WlDraftOp *ops = draft->ops;
    guint32 *step = wl_scratch_list_resize(draft->scratch, &draft->steps, draft->count + 1);
    WL_SCRATCH_FOR (draft->scratch, op, draft->count) {
        if (op && joins_step(&ops[op], draft->successors.items))
            continue;
        ops[op].begins_step = TRUE;
        ops[op].tally = 0;
        *step++ = (guint32)op;
    }
    *step = draft->count;
    draft->steps.count = (guint32)(step - draft->steps.items);
}

/* Leaves in each step's list only the ops that begin a step. Returns how many that is in all. */
static gsize link_steps(WlGraphDraft *draft)
{
    WlDraftOp *ops = draft->ops;
    gsize links = 0;
    WL_SCRATCH_FOR (draft->scratch, step, draft->steps.count) {
        guint32 *first = &draft->successors.items[ops[draft->steps.items[step]].successors];
        guint32 *kept = first;
        for (const guint32 *successor = first; *successor != WL_NO_SUCCESSOR; successor++) {
            if (ops[*successor / 2].begins_step) {
                ops[*successor / 2].tally++;
                *kept++ = *successor;
            }
        }
        *kept = WL_NO_SUCCESSOR;
        links += (gsize)(kept - first);
    }
    return links;
}

/* Its target is an op's number until all steps have their places. */
static inline guint8 *put_link(WlGraphDraft *draft, guint8 *at, guint32 op, gboolean is_last)
{
    wl_scratch_list_add(draft->scratch, &draft->links, (guint32)(at - draft->laid_out));
    return wl_step_link_put(at, (WlStepLink){op, MAX(1, draft->ops[op].tally), is_last});
}

static guint8 *put_links(WlGraphDraft *draft, guint8 *at, const guint32 *successor,
                         guint32 on_start)
{
    guint32 held = WL_NO_SUCCESSOR;
    for (; *successor != WL_NO_SUCCESSOR; successor++) {
        if (*successor % 2 != on_start)
            continue;
        if (held != WL_NO_SUCCESSOR)
            at = put_link(draft, at, held / 2, FALSE);
        held = *successor;
    }
    return put_link(draft, at, held / 2, TRUE);
}

static guint8 *put_roots(WlGraphDraft *draft, guint8 *at)
{
    guint32 held = WL_NO_SUCCESSOR;
    WL_SCRATCH_FOR (draft->scratch, step, draft->steps.count) {
        if (draft->ops[draft->steps.items[step]].needs)
            continue;
        if (held != WL_NO_SUCCESSOR)
            at = put_link(draft, at, held, FALSE);
        held = draft->steps.items[step];
    }
    return put_link(draft, at, held, TRUE);
}

static inline guint8 end_flag(const WlGraphDraft *draft, const guint32 *successor, guint32 next)
{
    if (successor[0] == 2 * next && successor[1] == WL_NO_SUCCESSOR && draft->ops[next].tally == 1)
        return WL_STEP_LEADS_ON;
    for (; *successor != WL_NO_SUCCESSOR; successor++)
        if (*successor % 2 == 0)
            return WL_STEP_END_LINKS;
    return 0;
}

static guint8 *put_steps(WlGraphDraft *draft, guint8 *at)
{
    guint8 flags = 0;
    WL_SCRATCH_FOR (draft->scratch, i, draft->steps.count) {
        const guint32 *step = draft->steps.items + i;
        WlDraftOp *op = &draft->ops[step[0]];
        const guint8 *packed = draft->packed + op->offset;
        guint32 length = draft->ops[step[1]].offset - op->offset;
        const guint32 *successors = draft->successors.items + op->successors;
        op->offset = (guint32)(at - draft->laid_out);
        if (!(flags & WL_STEP_LEADS_ON))
            at = wl_step_entry_put(at, op->packing);
        flags = op->flags | end_flag(draft, successors, step[1]);
        at = wl_step_heading_put(at, (WlStepHeading){step[1] - step[0], flags, op->core});
        memcpy(at, packed, length);
        at += length;
        if (flags & WL_STEP_START_LINKS)
            at = put_links(draft, at, successors, TRUE);
        if (flags & WL_STEP_END_LINKS)
            at = put_links(draft, at, successors, FALSE);
    }
    return at;
}

guint32 wl_graph_draft_lay_out(WlGraphDraft *draft)
{
    find_steps(draft);
    gsize longest = draft->packed_length + link_steps(draft) * LONGEST_LINK +
                    (gsize)draft->steps.count * (LONGEST_HEADING + LONGEST_LINK);
    if (longest > draft->laid_out_capacity) {
        draft->laid_out_capacity = longest + longest / 2;
        draft->laid_out =
            wl_scratch_grow(draft->scratch, draft->laid_out, draft->laid_out_capacity, 1);
    }
    draft->links.count = 0;
    const guint8 *end = put_steps(draft, put_roots(draft, draft->laid_out));
    WL_SCRATCH_FOR (draft->scratch, i, draft->links.count) {
        guint8 *target = draft->laid_out + draft->links.items[i];
        guint32 op = 0;
        memcpy(&op, target, sizeof op);
        memcpy(target, &draft->ops[op].offset, sizeof op);
    }
    return (guint32)(end - draft->laid_out);
}
