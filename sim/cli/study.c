#include "cli/study.h"

#include <stdio.h>

#include "base/error.h"
#include "cli/answer.h"
#include "cli/paths.h"
#include "report/basis.h"
#include "report/plot/gantt.h"
#include "report/study/fabric.h"
#include "report/study/failures.h"
#include "report/study/results.h"
#include "report/study/study_figures.h"
#include "report/study/summary.h"
#include "report/study/timeline.h"

/* The Gantt plot goes in the folder of -o, or else beside the timeline. */
static gboolean write_timeline(const WlSession *session, const char *path,
                               const WlStudyAnswer *answer, GError **error)
{
    GArray *figures = answer->figures;
    guint others = figures->len;
    g_autoptr(json_t) runs = wl_results_from_study(answer->study, "run");
    if (!wl_timeline_write(path, answer->study, runs, figures, error))
        return FALSE;
    if (figures->len == others)
        wl_print_remark(
            "note: ",
            "there is no Gantt plot, which holds at most " G_STRINGIFY(
                WL_GANTT_MOST_PANELS) " rows of " G_STRINGIFY(WL_GANTT_MOST_LANES) " threads");
    g_autofree char *stem = g_strconcat(path, ".gantt", NULL);
    return session->folder || !figures->len ||
           wl_picture_write(stem, &g_array_index(figures, WlFigure, 0).picture, error);
}

gboolean wl_session_may_have_page(const WlSession *session)
{
    return session->folder || session->arguments->merged;
}

gboolean wl_session_has_plots(const WlSession *session)
{
    return session->folder && !session->has_made_shard;
}

gboolean wl_session_deliver_study(WlSession *session, const WlStudyAnswer *answer, GError **error)
{
    const char *timeline = wl_arguments_flag(session->arguments, "timeline");
    if (wl_session_has_plots(session))
        wl_sheet_rest_on_study(answer->sheet, answer->study);
    gboolean fine = !timeline || write_timeline(session, timeline, answer, error);
    if (!wl_session_deliver(session, answer->document, answer->sheet, answer->figures,
                            fine ? error : NULL))
        return FALSE;
    if (fine && timeline && wl_is_for_people(session->arguments))
        (void)printf("\nThe timeline is in %s; open it in Perfetto\n", timeline);
    return fine;
}

gboolean wl_session_report_study(WlSession *session, const WlStudy *study, const char *command,
                                 GError **error)
{
    g_autoptr(json_t) document = wl_results_from_study(study, command);
    g_autoptr(WlSheet) sheet = wl_is_for_people(session->arguments) || wl_session_has_plots(session)
                                   ? wl_summary_sheet(document)
                                   : NULL;
    g_autoptr(GArray) figures =
        wl_session_has_plots(session) ? wl_study_figures(document) : wl_figures_new();
    WlFabricView fabric = {study, document, "", NULL};
    if (sheet)
        wl_sheet_add_fabric(sheet, &fabric);
    if (wl_session_has_plots(session))
        wl_figures_add_fabric(figures, &fabric);
    return wl_session_deliver_study(session, &(WlStudyAnswer){document, sheet, figures, study},
                                    error);
}

static gboolean check_timeline(const char *path, const WlStudy *study, GError **error)
{
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    gboolean is_read = wl_request_reads_file(study->request, path);
    for (guint i = 0; i < study->traces->len; i++)
        is_read |= wl_trace_has_file(study->traces->pdata[i], path);
    return !is_read ||
           wl_refuse(error, "--timeline: %s is also read, and would be lost; give another name",
                     path);
}

gboolean wl_session_make_runs(WlSession *session, const GPtrArray *studies, GError **error)
{
    const WlStudy *first = studies->pdata[0];
    const char *timeline = wl_arguments_flag(session->arguments, "timeline");
    if (!check_timeline(timeline, first, error))
        return FALSE;
    if ((timeline || session->arguments->command == &wl_explain_command) &&
        !wl_benchmark_check_followed(&g_array_index(first->cases, WlCase, 0).run.benchmark, error))
        return FALSE;
    g_autoptr(GError) stop = NULL;
    if (!wl_runner_run(&session->runner, studies, &stop) &&
        !(wl_runner_has_stopped(stop) && session->has_made_shard)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return FALSE;
    }
    wl_progress_bar_erase(&session->bar);
    session->failed_rows = json_array();
    guint finished = 0;
    for (guint i = 0; i < studies->len; i++) {
        WlStudy *study = studies->pdata[i];
        wl_failed_rows(study, session->failed_rows);
        wl_study_keep_finished(study);
        finished += study->cases->len;
    }
    /* What the reader left out may be why the program is stuck. */
    const WlStudy *failed = finished ? NULL : session->runner.failed_study;
    for (guint i = 0; failed && i < failed->warnings->len; i++)
        wl_print_remark("warning: ", failed->warnings->pdata[i]);
    return finished || wl_runner_stop(error);
}

gboolean wl_session_make_runs_of(WlSession *session, WlStudy *study, GError **error)
{
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, study);
    return wl_session_make_runs(session, studies, error);
}
