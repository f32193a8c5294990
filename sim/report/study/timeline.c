#include "report/study/timeline.h"

#include "base/output.h"
#include "report/plot/gantt.h"
#include "report/study/results.h"

/* Microseconds, exact to the picosecond. */
#define MICROSECONDS "%" G_GINT64_FORMAT ".%06" G_GINT64_FORMAT
#define SPLIT(time) (time) / WL_MICROSECOND, (time) % WL_MICROSECOND

typedef struct {
    WlObserver observer;
    WlOutput *output;
    WlGantt *gantt; /* or NULL */
    guint process;
    WlCore *before; /* by thread, as last shown */
    guint64 arrows;
} Timeline;

static void advance(WlObserver *observer, guint32 thread, const char *name, const WlCore *core)
{
    Timeline *timeline = (Timeline *)observer;
    WlCore *before = &timeline->before[thread];
    /* An arrow needs a slice at each end, even on a host where messages cost nothing. */
    if (core->clock == before->clock &&
        (!name || strcmp(name, "compute") == 0 || strcmp(name, "mark") == 0))
        return;
    WlCpuTimes spent = {core->times.compute - before->times.compute,
                        core->times.overhead - before->times.overhead,
                        .wait = core->times.wait - before->times.wait,
                        .stolen = core->times.stolen - before->times.stolen};
    wl_output_print(timeline->output,
                    ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"ts\":" MICROSECONDS
                    ",\"dur\":" MICROSECONDS,
                    timeline->process, thread + 1, name ? name : "wait", SPLIT(before->clock),
                    SPLIT(core->clock - before->clock));
    if (spent.stolen)
        wl_output_print(timeline->output, ",\"args\":{\"stolen_us\":" MICROSECONDS "}",
                        SPLIT(spent.stolen));
    wl_output_print(timeline->output, "}");
    if (timeline->gantt)
        wl_gantt_add_span(timeline->gantt, thread, before->clock, core->clock, &spent);
    *before = *core;
}

static void message(WlObserver *observer, guint32 sender, WlTime sent, guint32 receiver,
                    WlTime received, WlBytes bytes)
{
    Timeline *timeline = (Timeline *)observer;
    const struct {
        const char *phase;
        guint32 thread;
        WlTime time;
    } ends[] = {{"\"s\"", sender, sent},
                {"\"f\",\"bp\":\"e\"", receiver, MAX(sent, received - WL_NANOSECOND)}};
    timeline->arrows++;
    for (gsize i = 0; i < G_N_ELEMENTS(ends); i++)
        wl_output_print(
            timeline->output,
            ",\n{\"ph\":%s,\"pid\":%u,\"tid\":%u,\"cat\":\"message\",\"name\":\"%" G_GINT64_FORMAT
            " B\",\"id\":%" G_GUINT64_FORMAT ",\"ts\":" MICROSECONDS "}",
            ends[i].phase, timeline->process, ends[i].thread + 1, bytes, timeline->arrows,
            SPLIT(ends[i].time));
}

static guint32 threads_of(const WlCase *one)
{
    return one->run.trace ? one->run.trace->threads : one->result->ranks;
}

static void name_tracks(Timeline *timeline, const WlCase *one, const char *label)
{
    g_autoptr(json_t) names = json_pack("{s:s}", "name", label);
    g_autofree char *arguments = wl_json_plain(names);
    wl_output_print(timeline->output,
                    "%s{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":%s}",
                    timeline->process > 1 ? ",\n" : "", timeline->process, arguments);
    if (timeline->gantt)
        wl_gantt_add_panel(timeline->gantt, label);
    const WlWorkload *trace = one->run.trace;
    for (guint32 thread = 0, rank = 0; thread < threads_of(one); thread++) {
        rank = !trace ? thread : rank + (thread == wl_workload_first_thread(trace, rank + 1));
        guint32 within = trace ? thread - wl_workload_first_thread(trace, rank) : 0;
        g_autofree char *name =
            within ? g_strdup_printf("rank %u.%u", rank, within) : g_strdup_printf("rank %u", rank);
        wl_output_print(timeline->output,
                        ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\",\"args\":{"
                        "\"name\":\"%s\"}}",
                        timeline->process, thread + 1, name);
        if (timeline->gantt)
            wl_gantt_add_lane(timeline->gantt, name);
    }
}

static gboolean is_small(const WlStudy *study)
{
    gboolean small = study->cases->len <= WL_GANTT_MOST_PANELS;
    for (guint i = 0; small && i < study->cases->len; i++)
        small = threads_of(&g_array_index(study->cases, WlCase, i)) <= WL_GANTT_MOST_LANES;
    return small;
}

gboolean wl_timeline_write(const char *path, const WlStudy *study, const json_t *document,
                           GArray *figures, GError **error)
{
    g_autoptr(WlOutput) output = wl_output_open(path, error);
    if (!output)
        return FALSE;
    g_autoptr(WlGantt) gantt = is_small(study) ? wl_gantt_new() : NULL;
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    if (!wl_results_are_replays(document))
        g_ptr_array_add(keys, (char *)"bytes");
    Timeline timeline = {
        {.advance = advance, .message = message}, .output = output, .gantt = gantt};
    wl_output_print(output, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        g_autofree char *label =
            wl_results_label(json_array_get(json_object_get(document, "rows"), i), keys);
        g_autofree WlCore *before = timeline.before = g_new0(WlCore, threads_of(one));
        timeline.process = i + 1;
        name_tracks(&timeline, one, label);
        if (!wl_simulate_observed(&one->run, one->result, &timeline.observer, error))
            return FALSE;
    }
    wl_output_print(output, "\n]}\n");
    if (gantt) {
        static const char title[] = "What each rank's core does";
        g_autofree char *subtitle = wl_results_heading(document);
        WlFigure figure = {"gantt", title, wl_gantt_draw(gantt, title, subtitle)};
        g_array_append_val(figures, figure);
    }
    return wl_output_commit(output, error);
}
