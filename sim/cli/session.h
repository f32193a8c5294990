/* What surrounds a command that runs studies: threads, the progress bar, saved runs, and the flags
 * of WL_TAKES_SESSION.
 *
 * With -o DIR, runs are saved in DIR/.runs, and stay there unless they took under a second.
 * Without it they go to a file in the user's cache, named for the command, which is removed once
 * the answer is printed. */
#pragma once
#include "cli/arguments.h"
#include "cli/progress_bar.h"
#include "report/sheet.h"
#include "study/runner.h"

#define WL_SAVED_RUNS ".runs"

typedef struct {
    const WlArguments *arguments;
    WlRunner runner;
    void *data; /* for the body */
    /* What wl_failed_rows() gave, if the document is to leave those runs out; else NULL. */
    json_t *failed_rows;
    gboolean failures_go_last; /* the document's rows are not one for each run */

    WlProgressBar bar;
    const char *folder; /* of -o, if that names one */
    WlRound first;      /* the first round that is not whole; it has no runs before that */
    gint64 began_us;    /* the first round of any kind; 0 before that */
    gboolean is_quick;  /* no run was saved before, and so far these took next to no time */
    gboolean has_rounds, has_made_shard, has_delivered;
} WlSession;

/* Plans, runs rounds on the session's runner, and delivers. It passes on any error of the runner's.
 */
typedef gboolean (*WlSessionBody)(WlSession *session, GError **error);

/* Fails, after the answer has been delivered, if any run failed. */
gboolean wl_session_run(const WlArguments *arguments, WlSessionBody body, GError **error);

gboolean wl_session_run_with(const WlArguments *arguments, WlSessionBody body, void *data,
                             GError **error);

/* Writes the folder of -o, and prints. `sheet` may be NULL with --json or --csv and no -o, and
 * `figures` without -o. */
gboolean wl_session_deliver(WlSession *session, json_t *document, WlSheet *sheet,
                            const GArray *figures, GError **error);
