/* What bench, replay, explain and run share: making the runs of studies, and reporting them. */
#pragma once
#include "cli/session.h"

typedef struct {
    json_t *document;
    WlSheet *sheet;       /* NULL if nobody will read it */
    GArray *figures;      /* for -o */
    const WlStudy *study; /* for a timeline, and for what the page rests on */
} WlStudyAnswer;

/* Shards are made for a page, so a merge looks for such runs even if it writes none. */
gboolean wl_session_may_have_page(const WlSession *session);

gboolean wl_session_has_plots(const WlSession *session);

/* As wl_session_deliver(), with the timeline if one is asked for. */
gboolean wl_session_deliver_study(WlSession *session, const WlStudyAnswer *answer, GError **error);

/* Delivers the usual tables and plots. `command` goes in the document. */
gboolean wl_session_report_study(WlSession *session, const WlStudy *study, const char *command,
                                 GError **error);

/* Leaves in the studies the runs that ended well, and stops the command if there is none. */
gboolean wl_session_make_runs(WlSession *session, const GPtrArray *studies, GError **error);

gboolean wl_session_make_runs_of(WlSession *session, WlStudy *study, GError **error);
