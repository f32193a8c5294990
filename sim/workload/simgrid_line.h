/* Takes the arguments off a SimGrid action's line, in any spelling. A fault sets the line's error,
 * and from then on the functions give 0. */
#pragma once
#include "workload/op.h"

#define WL_SIMGRID_TYPES 60

/* Bytes of each datatype code on x86-64. */
extern const guint8 wl_simgrid_type_sizes[WL_SIMGRID_TYPES];

typedef struct {
    const char *at;
    GError *error;
    /* These outlast the line. */
    guint32 ranks;
    gint64 usual_type_size; /* where a line gives no datatype */
    guint64 derived_types;  /* met so far */
} WlSimgridLine;

static inline gboolean wl_simgrid_ends_word(char character)
{
    return character == ' ' || character == '\0' || character == '\t';
}

static inline gboolean wl_simgrid_has_more(const WlSimgridLine *line)
{
    return *line->at && *line->at != '#';
}

guint32 wl_simgrid_count_words(const WlSimgridLine *line);

/* Refuses the next word, as it is not `what`. */
void wl_simgrid_expect(WlSimgridLine *line, const char *what);

double wl_simgrid_take_number(WlSimgridLine *line, double low, double high, const char *what);
gint32 wl_simgrid_take_rank(WlSimgridLine *line, gboolean may_be_any);
gint32 wl_simgrid_take_tag(WlSimgridLine *line, gboolean may_be_any);
gint64 wl_simgrid_take_count(WlSimgridLine *line);
gint64 wl_simgrid_take_flops(WlSimgridLine *line);     /* in thousandths */
gint64 wl_simgrid_take_type_size(WlSimgridLine *line); /* the datatype may be left out */

/* simgrid_collectives.c. Completes an op that has its `collective` and `member`, and returns the
 * flops of its reduction. `counts` has room for each rank's, and the op may point to it. */
gint64 wl_simgrid_take_collective(WlSimgridLine *line, WlOp *op, WlBytes *counts);
