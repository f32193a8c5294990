#include "report/measured/diagnosis.h"

#include <math.h>

#include "report/basis.h"
#include "report/measured/validation.h"

/* A mean logarithm by which the machine counts as faster than its model. */
#define CLEARLY_FASTER 0.2

static const WlTrial *trial_at(const WlDiagnosis *diagnosis, guint place)
{
    return diagnosis->trials->pdata[place];
}

static const WlTrial *explanation_of(const WlDiagnosis *diagnosis)
{
    return diagnosis->second ? diagnosis->second : trial_at(diagnosis, 0);
}

static double percent(const WlTrial *trial)
{
    return 100 * expm1(trial->misfit);
}

static char *describe(const WlTrial *trial)
{
    return trial->fault ? g_strdup_printf("%s (%s)", trial->fault->description, trial->words)
                        : g_strdup("nothing is wrong");
}

static void set_cause(json_t *row, const WlDiagnosis *diagnosis, const WlTrial *trial)
{
    g_autofree char *description = describe(trial);
    WlCheck check =
        trial->fault ? wl_fault_check(trial->fault, &diagnosis->patient) : (WlCheck){"", ""};
    wl_row_set_text(row, "system", diagnosis->system_name);
    wl_row_set_text(row, "cause", trial->fault ? trial->fault->name : "none");
    wl_row_set_text(row, "setting", trial->options);
    wl_row_set_number(row, "error", expm1(trial->misfit));
    wl_row_set_text(row, "check", check.command);
    wl_row_set_text(row, "sign", check.sign);
    wl_row_set_text(row, "description", description);
}

static void say_healthy(GString *answer, const WlDiagnosis *diagnosis)
{
    const WlPatient *patient = &diagnosis->patient;
    double lead = 0;
    for (guint i = 0; i < patient->count; i++)
        lead +=
            log(MAX(diagnosis->healthy->times[i], 1) / patient->points[i].time) / patient->count;
    g_string_append_printf(answer,
                           "Nothing is wrong that these measurements show: they are typically "
                           "within %.0f%% of the model, and no cause fits them clearly better.",
                           percent(diagnosis->healthy));
    if (lead > CLEARLY_FASTER)
        g_string_append(answer,
                        " But the machine is faster than its model, which could hide a "
                        "fault; check --on, or run `wirelag calibrate` on a sound machine.");
}

static void say_fault(GString *answer, const WlDiagnosis *diagnosis)
{
    g_autofree char *first = describe(trial_at(diagnosis, 0));
    g_autofree char *second = diagnosis->second ? describe(diagnosis->second) : NULL;
    g_string_append_printf(answer,
                           "Most likely, %s%s%s. That brings the typical error from %.0f%% down to "
                           "%.1f%%.",
                           first, second ? ", and also " : "", second ? second : "",
                           percent(diagnosis->healthy), percent(explanation_of(diagnosis)));
}

static void say_ambiguous(GString *answer, const WlDiagnosis *diagnosis)
{
    const WlPoint *point = &diagnosis->telling;
    g_autofree char *first = describe(trial_at(diagnosis, 0));
    g_autofree char *second = describe(trial_at(diagnosis, 1));
    g_string_append_printf(
        answer,
        "Two causes cannot be told apart by these measurements: either %s, or "
        "%s. They bring the typical error from %.0f%% down to %.1f%% and %.1f%%.",
        first, second, percent(diagnosis->healthy), percent(trial_at(diagnosis, 0)),
        percent(trial_at(diagnosis, 1)));
    if (!diagnosis->can_tell) {
        g_string_append(answer,
                        " No usual benchmark tells them apart either, so run their checks.");
        return;
    }
    g_autofree char *size = wl_quantity_format((double)point->bytes, WL_QUANTITY_BYTES);
    g_autofree char *one = wl_quantity_format(diagnosis->telling_times[0], WL_QUANTITY_TIME);
    g_autofree char *other = wl_quantity_format(diagnosis->telling_times[1], WL_QUANTITY_TIME);
    g_string_append_printf(answer,
                           " Measure %s at %s on %u node%s with %u rank%s a node: an operation "
                           "would take %s with the first, and %s with the second.",
                           point->test, size, point->nodes, point->nodes == 1 ? "" : "s",
                           point->ppn, point->ppn == 1 ? "" : "s", one, other);
}

static void say_unexplained(GString *answer, const WlDiagnosis *diagnosis)
{
    const WlTrial *nearest = trial_at(diagnosis, 0);
    g_string_append_printf(answer,
                           "The machine is slower than its model, with a typical error of %.0f%%, "
                           "and no cause explains that.",
                           percent(diagnosis->healthy));
    if (nearest->fault)
        g_string_append_printf(answer, " The nearest, %s, leaves %.0f%%.", nearest->fault->name,
                               percent(nearest));
    g_string_append(answer, " Check --on, --mpi and the job's size; if they are right, `wirelag "
                            "calibrate` shows which of the machine's figures differ.");
}

static void say_interrupted(GString *answer, G_GNUC_UNUSED const WlDiagnosis *diagnosis)
{
    g_string_append(answer, "Between interruptions, the machine is as fast as its model.");
}

static json_t *describe_telling(const WlDiagnosis *diagnosis)
{
    const WlPoint *point = &diagnosis->telling;
    json_t *telling = json_object();
    wl_row_set_text(telling, "benchmark", point->benchmark);
    wl_row_set_text(telling, "test", point->test);
    wl_row_set_count(telling, "nodes", point->nodes);
    wl_row_set_count(telling, "ppn", point->ppn);
    wl_row_set_count(telling, "bytes", (guint64)point->bytes);
    wl_row_set_time(telling, "first_us", diagnosis->telling_times[0]);
    wl_row_set_time(telling, "second_us", diagnosis->telling_times[1]);
    return telling;
}

static json_t *list_points(const WlDiagnosis *diagnosis)
{
    json_t *points = json_array();
    for (guint i = 0; i < diagnosis->patient.count; i++) {
        json_t *row = json_object();
        wl_row_set_point(row, &diagnosis->patient.points[i], explanation_of(diagnosis)->times[i]);
        wl_row_set_time(row, "healthy_us", diagnosis->healthy->times[i]);
        json_array_append_new(points, row);
    }
    return points;
}

static json_t *list_untested(const WlDiagnosis *diagnosis)
{
    json_t *list = json_array();
    for (guint i = 0; i < diagnosis->untested->len; i++) {
        const WlFault *fault = diagnosis->untested->pdata[i];
        gboolean is_measured = FALSE;
        for (guint j = 0; j < diagnosis->patient.count; j++)
            is_measured |= fault->touches(&diagnosis->patient.points[j]);
        g_autofree char *reason = is_measured
                                      ? g_strdup("would slow none of these points on this system")
                                      : g_strconcat("needs ", fault->needs, NULL);
        json_array_append_new(list, json_pack("{ssss}", "cause", fault->name, "reason", reason));
    }
    return list;
}

json_t *wl_diagnosis_document(const WlDiagnosis *diagnosis)
{
    static const struct {
        const char *name;
        void (*say)(GString *answer, const WlDiagnosis *diagnosis);
    } verdicts[] = {
        [WL_VERDICT_HEALTHY] = {"healthy", say_healthy},
        [WL_VERDICT_FAULT] = {"fault", say_fault},
        [WL_VERDICT_AMBIGUOUS] = {"ambiguous", say_ambiguous},
        [WL_VERDICT_UNEXPLAINED] = {"unexplained", say_unexplained},
        [WL_VERDICT_INTERRUPTED] = {"fault", say_interrupted},
    };
    json_t *document = wl_document_new("diagnose", diagnosis->warnings);
    for (guint i = 0; i < diagnosis->trials->len; i++)
        set_cause(wl_document_add_row(document), diagnosis, trial_at(diagnosis, i));
    g_autoptr(GString) answer = g_string_new(NULL);
    verdicts[diagnosis->verdict].say(answer, diagnosis);
    if (diagnosis->stolen > 0)
        g_string_append_printf(answer,
                               " `wirelag measure` saw other work take %.0f%% of a core's time, "
                               "which its times leave out: that core is shared.",
                               100 * diagnosis->stolen);
    wl_row_set_text(document, "verdict", verdicts[diagnosis->verdict].name);
    wl_row_set_text(document, "answer", answer->str);
    json_t *second = diagnosis->second ? json_object() : json_null();
    if (diagnosis->second)
        set_cause(second, diagnosis, diagnosis->second);
    json_object_set_new(document, "second", second);
    json_object_set_new(document, "telling",
                        diagnosis->can_tell ? describe_telling(diagnosis) : json_null());
    json_object_set_new(document, "untested", list_untested(diagnosis));
    wl_row_set_count(document, "measured_points", diagnosis->measured);
    json_object_set_new(document, "points", list_points(diagnosis));
    return document;
}

static void add_check(WlSheet *sheet, const json_t *row)
{
    if (!json_is_object(row) || !*wl_row_text(row, "check"))
        return;
    g_autofree char *lead =
        g_strdup_printf("To confirm %s, run this on the machine:", wl_row_text(row, "cause"));
    g_autofree char *command = g_strconcat("  ", wl_row_text(row, "check"), NULL);
    g_autofree char *sign = g_strdup_printf("The sign: %s.", wl_row_text(row, "sign"));
    wl_sheet_add_paragraph(sheet, lead);
    wl_sheet_add_paragraph(sheet, command);
    wl_sheet_add_paragraph(sheet, sign);
}

WlSheet *wl_diagnosis_sheet(const WlDiagnosis *diagnosis, const json_t *document)
{
    static const WlColumn causes[] = {{"cause", "cause", WL_CELL_TEXT},
                                      {"error", "error left", WL_CELL_PERCENT},
                                      {"setting", "simulated with", WL_CELL_TEXT}};
    static const WlColumn untested[] = {{"cause", "cause", WL_CELL_TEXT},
                                        {"reason", "reason", WL_CELL_TEXT}};
    json_t *rows = json_object_get(document, "rows");
    g_autofree char *title = g_strconcat("Diagnosis against ", diagnosis->system_name, NULL);
    WlSheet *sheet = wl_sheet_new(title);
    wl_sheet_add_answer(sheet, "%s", wl_row_text(document, "answer"));
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "Causes, best first", rows), causes);
    if (diagnosis->verdict != WL_VERDICT_HEALTHY)
        add_check(sheet, json_array_get(rows, 0));
    add_check(sheet, diagnosis->verdict == WL_VERDICT_AMBIGUOUS
                         ? json_array_get(rows, 1)
                         : json_object_get(document, "second"));
    if (diagnosis->untested->len)
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "Not tested", json_object_get(document, "untested")),
                     untested);
    if (diagnosis->patient.count < diagnosis->measured) {
        g_autofree char *note = g_strdup_printf(
            "The causes were tried on %u of the %u points, spread over benchmarks and sizes, and "
            "from the smaller jobs.",
            diagnosis->patient.count, diagnosis->measured);
        wl_sheet_add_paragraph(sheet, note);
    }
    wl_sheet_rest_on_settings(sheet, diagnosis->system_name, diagnosis->settings);
    return sheet;
}

GArray *wl_diagnosis_figures(const json_t *document)
{
    const json_t *first = json_array_get(json_object_get(document, "rows"), 0);
    const json_t *second = json_object_get(document, "second");
    const char *setting = wl_row_text(json_is_object(second) ? second : first, "setting");
    g_autofree char *subtitle =
        g_strconcat(wl_row_text(first, "system"), *setting ? " with " : "", setting, NULL);
    GArray *figures = wl_figures_new();
    wl_figures_add_measured(figures, json_object_get(document, "points"), subtitle,
                            *setting ? "healthy_us" : NULL, "healthy");
    return figures;
}
