#include "mpi/coll/flow.h"

enum { FIRST_RECEIVE = 1, RECEIVE, SEND, OVER };

void wl_flow_begin(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlRange range,
                   WlBytes segment)
{
    shape->locate(call, cursor);
    cursor->phase = FIRST_RECEIVE;
    cursor->offset = range.offset;
    cursor->end = range.offset + range.bytes;
    cursor->segment = segment;
}

static inline gboolean is_last_segment(const WlCursor *cursor)
{
    return cursor->offset + cursor->segment >= cursor->end;
}

static inline WlRange this_segment(const WlCursor *cursor)
{
    return (WlRange){cursor->offset, MIN(cursor->segment, cursor->end - cursor->offset)};
}

static inline void next_segment(WlCursor *cursor)
{
    cursor->phase = is_last_segment(cursor) ? OVER : RECEIVE;
    cursor->offset += cursor->segment;
    cursor->turn = 0;
}

static void send_to_child(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor,
                          WlStep *step)
{
    wl_send_range(step, shape->child(call, cursor, cursor->turn), this_segment(cursor));
    gboolean is_last = ++cursor->turn == cursor->children;
    step->spared = is_last || shape->sends_in_turn ? WL_SPARE_AHEAD : WL_SPARE_ALL;
    if (is_last)
        next_segment(cursor);
}

gboolean wl_flow_down(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step)
{
    if (cursor->phase == OVER)
        return FALSE;
    if (cursor->phase == SEND || cursor->parent == WL_NOBODY) {
        send_to_child(call, shape, cursor, step);
    } else if (cursor->phase == FIRST_RECEIVE) {
        wl_receive_ahead(cursor, step, cursor->parent);
        cursor->phase = RECEIVE;
    } else {
        wl_receive_ahead(cursor, step, is_last_segment(cursor) ? WL_NOBODY : cursor->parent);
        cursor->phase = SEND;
        if (!cursor->children)
            next_segment(cursor);
    }
    return TRUE;
}

static void add_child(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step)
{
    gboolean is_last = ++cursor->turn == cursor->children;
    if (is_last)
        cursor->turn = 0;
    wl_receive_ahead(cursor, step,
                     is_last && is_last_segment(cursor) ? WL_NOBODY
                                                        : shape->child(call, cursor, cursor->turn));
    step->reduced = this_segment(cursor).bytes;
    if (is_last && cursor->parent == WL_NOBODY && !shape->reflects)
        next_segment(cursor);
    else if (is_last)
        cursor->phase = SEND;
}

gboolean wl_flow_up(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step)
{
    if (cursor->phase == OVER)
        return FALSE;
    if (cursor->children && cursor->phase == FIRST_RECEIVE) {
        wl_receive_ahead(cursor, step, shape->child(call, cursor, 0));
        cursor->phase = RECEIVE;
    } else if (cursor->children && cursor->phase == RECEIVE) {
        add_child(call, shape, cursor, step);
    } else if (cursor->parent == WL_NOBODY) {
        send_to_child(call, shape, cursor, step);
    } else {
        wl_send_range(step, cursor->parent, this_segment(cursor));
        step->spared = WL_SPARE_AHEAD;
        next_segment(cursor);
    }
    return TRUE;
}
