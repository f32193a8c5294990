/* Turns a scenario's cases into studies, and runs them. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "study/decide/asking.h"
#include "study/runner.h"
#include "study/scenario/measured_files.h"
#include "study/scenario/scenario.h"
#include "study/scenario/values.h"
#include "study/validation.h"

static gboolean keep_parts(WlScenario *scenario, const GPtrArray *asked, GError **error)
{
    GPtrArray *parts = scenario->parts;
    g_autofree const char **names = g_new0(const char *, parts->len + 1);
    g_autofree gboolean *kept = g_new0(gboolean, parts->len);
    for (guint i = 0; i < parts->len; i++)
        names[i] = ((WlScenarioPart *)parts->pdata[i])->name;
    if (asked->len && !names[0])
        return wl_refuse(error, "--part: this scenario has no parts; leave it out");
    for (guint i = 0; i < asked->len; i++) {
        int index = 0;
        if (!wl_choose(((WlConfig *)asked->pdata[i])->text, names, "part", &index, error))
            return wl_blame(error, "--part: ");
        kept[index] = TRUE;
    }
    for (guint i = parts->len; asked->len && i-- > 0;)
        if (!kept[i])
            g_ptr_array_remove_index(parts, i);
    return TRUE;
}

static void drop_measurements(WlScenario *scenario, WlScenarioCase *one, WlOption changed)
{
    for (guint i = one->measured->len; i-- > 0;) {
        if (wl_measured_survives(&g_array_index(one->measured, WlMeasured, i), changed))
            continue;
        g_array_remove_index(one->measured, i);
        wl_warn(scenario->warnings,
                "--%s changes what the scenario's measurements were made on, so they are left out "
                "where it does",
                wl_option_info(changed)->name);
    }
}

/* A label stands for the options that its own case gives. */
static void warn_of_stale_label(WlScenario *scenario, const WlScenarioCase *one,
                                const WlRequest *options)
{
    for (WlOption option = 0; one->label && option < WL_OPTIONS; option++) {
        const WlConfig *first = wl_request_first(one->request, option);
        if (first && option != WL_OPTION_SIZES && option != WL_OPTION_ITERATIONS &&
            wl_config_member(one->source, first->name) &&
            wl_request_is_replaced(one->request, options, option))
            wl_warn(scenario->warnings,
                    "an option replaces the \"%s\" that some cases give, so their labels may no "
                    "longer describe them",
                    first->name);
    }
}

static gboolean plan_case(WlScenario *scenario, WlScenarioCase *one, const WlRequest *options,
                          GError **error)
{
    for (WlOption option = WL_OPTION_ON; option < WL_OPTIONS; option++) {
        if (wl_request_is_changed(one->request, options, option)) {
            drop_measurements(scenario, one, option);
            scenario->is_changed |= option != WL_OPTION_PER_RANK && option != WL_OPTION_PAIRS &&
                                    option != WL_OPTION_FABRIC;
        }
    }
    warn_of_stale_label(scenario, one, options);
    wl_request_overlay(one->request, options);
    one->request->description = g_strdup(scenario->description);
    one->study = wl_study_new(one->request, error);
    if (!one->study)
        return FALSE;
    for (guint i = 0; i < one->measured->len; i++) {
        const WlMeasured *series = &g_array_index(one->measured, WlMeasured, i);
        guint unanswered = 0;
        if (!wl_measured_check(series, one->study, &unanswered, error))
            return FALSE;
        if (unanswered && !wl_request_first(options, WL_OPTION_SIZES))
            wl_warn(scenario->warnings, "%s: no run answers %u of these points, which are left out",
                    series->source->origin, unanswered);
    }
    return TRUE;
}

/* Plans the first case, and moves it, or those that its files give, to the end of `planned`. */
static gboolean plan_next(WlScenario *scenario, const WlScenarioPart *part,
                          const WlRequest *options, GPtrArray *planned, GError **error)
{
    WlScenarioCase *one = g_ptr_array_steal_index(part->cases, 0);
    WlStudy place = {.part = part->name, .label = one->label};
    if (!wl_case_names_files(one)) {
        g_ptr_array_add(planned, one);
        return plan_case(scenario, one, options, error) || wl_study_blame(&place, error);
    }
    for (WlOption option = WL_OPTION_ON; option < WL_OPTIONS; option++)
        scenario->is_changed |= wl_request_is_changed(one->request, options, option);
    warn_of_stale_label(scenario, one, options);
    gboolean fine = wl_case_plan_files(one, options, planned, scenario->warnings, error);
    wl_scenario_case_free(one);
    return fine || wl_study_blame(&place, error);
}

static gboolean plan_part(WlScenario *scenario, WlScenarioPart *part, const WlRequest *options,
                          GError **error)
{
    g_autoptr(GPtrArray) planned =
        g_ptr_array_new_with_free_func((GDestroyNotify)wl_scenario_case_free);
    while (part->cases->len)
        if (!plan_next(scenario, part, options, planned, error))
            return FALSE;
    g_ptr_array_unref(part->cases);
    part->cases = g_steal_pointer(&planned);
    for (guint i = 0; i < part->cases->len; i++) {
        const WlScenarioCase *one = part->cases->pdata[i];
        one->study->part = part->name;
        one->study->label = one->label;
        wl_warnings_add_all(scenario->warnings, one->study->warnings);
    }
    return TRUE;
}

gboolean wl_scenario_plan(WlScenario *scenario, const WlRequest *given, GError **error)
{
    g_autoptr(WlRequest) options = wl_request_new();
    wl_request_overlay(options, scenario->overrides);
    wl_request_overlay(options, given);
    if (!keep_parts(scenario, options->values[WL_OPTION_PART], error))
        return FALSE;
    for (guint i = 0; i < scenario->parts->len; i++)
        if (!plan_part(scenario, scenario->parts->pdata[i], options, error))
            return FALSE;
    return TRUE;
}

GPtrArray *wl_scenario_studies(const WlScenario *scenario)
{
    GPtrArray *studies = g_ptr_array_new();
    for (guint i = 0; i < scenario->parts->len; i++) {
        const WlScenarioPart *part = scenario->parts->pdata[i];
        for (guint j = 0; j < part->cases->len; j++)
            g_ptr_array_add(studies, ((WlScenarioCase *)part->cases->pdata[j])->study);
    }
    return studies;
}

static void drop_empty_cases(WlScenarioPart *part)
{
    for (guint i = part->cases->len; i-- > 0;) {
        if (((WlScenarioCase *)part->cases->pdata[i])->study->cases->len)
            continue;
        g_ptr_array_remove_index(part->cases, i);
        /* Ratios are to the first case, and no other may pass for it. */
        part->ratio = i ? part->ratio : NULL;
    }
}

void wl_scenario_conclude(WlScenario *scenario)
{
    g_autoptr(GPtrArray) studies = wl_scenario_studies(scenario);
    for (guint i = 0; i < studies->len; i++)
        wl_warnings_add_all(scenario->warnings, ((WlStudy *)studies->pdata[i])->warnings);
    for (guint i = scenario->parts->len; i-- > 0;) {
        WlScenarioPart *part = scenario->parts->pdata[i];
        drop_empty_cases(part);
        if (!part->cases->len)
            g_ptr_array_remove_index(scenario->parts, i);
    }
}

gboolean wl_scenario_run(WlScenario *scenario, guint threads, WlStudyWatcher watcher, void *context,
                         GError **error)
{
    g_autoptr(GPtrArray) studies = wl_scenario_studies(scenario);
    guint failed = 0;
    if (!wl_studies_run(studies, threads, watcher, context, &failed, error))
        return FALSE;
    wl_scenario_conclude(scenario);
    return TRUE;
}

static gboolean check_files(const WlScenario *scenario, GPtrArray *warnings, GError **error)
{
    g_auto(GStrv) names = wl_scenario_operands(scenario);
    g_autoptr(WlMeasurements) read = wl_measurements_read((const char *const *)names, NULL, error);
    g_autoptr(WlSettings) system =
        read ? wl_validation_prepare(scenario->options, read, warnings, error) : NULL;
    return system || wl_blame(error, "%s: ", scenario->command->origin);
}

static gboolean check_command(const WlScenario *scenario, GPtrArray *warnings, GError **error)
{
    if (wl_scenario_reads_files(scenario))
        return check_files(scenario, warnings, error);
    for (guint i = 0; i < wl_items_count(scenario->command); i++) {
        g_autoptr(WlRequest) request = wl_request_new();
        if (!wl_request_add_value(request, WL_OPTION_BENCH, wl_items_at(scenario->command, i),
                                  error))
            return FALSE;
        wl_request_overlay(request, scenario->options);
        g_autoptr(WlStudy) study = wl_study_new(request, error);
        if (!study)
            return FALSE;
        wl_warnings_add_all(warnings, study->warnings);
    }
    return TRUE;
}

gboolean wl_scenario_check(const char *name, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlRequest) none = wl_request_new();
    g_autoptr(WlScenario) scenario = wl_scenario_load(name, error);
    if (scenario && scenario->command)
        return check_command(scenario, warnings, error);
    if (scenario && wl_scenario_decides(scenario, none)) {
        g_autoptr(WlDecision) decision = wl_scenario_decision(scenario, none, error);
        if (decision)
            wl_warnings_add_all(warnings, decision->warnings);
        return decision != NULL;
    }
    if (!scenario || !wl_scenario_plan(scenario, none, error))
        return FALSE;
    wl_warnings_add_all(warnings, scenario->warnings);
    return TRUE;
}
