/* Checks that a study's options and a decision's share. */
#pragma once
#include "base/error.h"
#include "base/units.h"
#include "study/request.h"

typedef struct {
    gboolean holds;
    WlOption option;
    const char *reason; /* as for wl_request_refuse_if_given() */
} WlConflict;

/* Refuses the first that holds and whose option is given. */
static inline gboolean wl_request_refuse_conflicts(const WlRequest *request,
                                                   const WlConflict *conflicts, gsize count,
                                                   GError **error)
{
    for (const WlConflict *each = conflicts; each < conflicts + count; each++)
        if (each->holds && !wl_request_refuse_if_given(request, each->option, each->reason, error))
            return FALSE;
    return TRUE;
}

/* Reads an option's value as a whole number. If `value` is NULL, *count stays as it is. */
static inline gboolean wl_request_read_count(const WlConfig *value, gint64 low, gint64 high,
                                             gint64 *count, GError **error)
{
    return !value || wl_count_parse(value->text, low, high, count, error) ||
           wl_blame(error, "%s: ", value->origin);
}
