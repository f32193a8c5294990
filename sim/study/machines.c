/* Builds a study's machines: each system under each combination of settings, and each load. A sweep
 * may have thousands, so they are built on threads, each in a study of its own, and then joined. */
#include "base/catalogue.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/warnings.h"
#include "study/calibrate/draws.h"
#include "study/calibrated.h"
#include "study/env/environment.h"
#include "study/planner.h"

typedef struct {
    const char *name;
    const WlSettings *base;
    guint options, combination;
    WlStudy study; /* holds what it made */
    GArray *machines;
} Piece;

typedef struct {
    const WlPlanner *planner;
    GArray *pieces;
} Plan;

static void warn_of_overruled_overrides(WlStudy *study, const WlSettings *settings)
{
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++) {
        g_autofree char *key = g_strconcat("mpi.overrides.", wl_collective_name(each), NULL);
        if (wl_settings_is_users(settings, key))
            wl_warn(
                study->warnings,
                "%s: %s has no effect where --algorithm names one of that collective's algorithms",
                wl_settings_value(settings, key)->origin, key);
    }
}

static gboolean is_fitted(const WlSettings *base, const char *key)
{
    const WlConfig *list = wl_settings_value(base, WL_PARAMETERS_KEY);
    for (guint i = 0; list && list->children && i < list->children->len; i++)
        if (g_strcmp0(wl_config_text(list->children->pdata[i], "key"), key) == 0)
            return TRUE;
    return FALSE;
}

/* What the system's file says of a part is lost where an option names that part anew. The file of
 * a part of the user's own is meant to go with it, and fitted values have their own warning. */
static void warn_of_discarded(WlStudy *study, const WlSettings *base, const WlSettings *settings,
                              gsize place)
{
    const WlSettingTable *table = wl_settings_table(base);
    const WlSetting *part = &table->rows[place];
    const WlConfig *old = wl_settings_value_at(base, place);
    g_autofree char *own_file =
        old ? wl_catalogue_find(part->choices[0], old->text, old->file, NULL) : NULL;
    g_autoptr(GString) keys = g_string_new(NULL);
    for (gsize row = 0; row < table->count; row++) {
        const char *key = table->rows[row].key;
        const WlConfig *before = wl_settings_users_at(base, row);
        const WlConfig *now = wl_settings_value_at(settings, row);
        if (before && now != before && wl_setting_is_under(key, part->key) &&
            !is_fitted(base, key) && g_strcmp0(before->file, own_file) != 0 &&
            !(now && g_strcmp0(now->name, key) == 0))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", key);
    }
    if (keys->len)
        wl_warn(study->warnings,
                "%s: naming %s discards what %s gives for %s; --set can give it again",
                wl_settings_value_at(settings, place)->origin, part->key, wl_settings_path(base),
                keys->str);
}

static void warn_of_replaced_parts(WlStudy *study, const WlSettings *base,
                                   const WlSettings *settings)
{
    const WlSettingTable *table = wl_settings_table(base);
    for (gsize row = 0; row < table->count; row++) {
        const WlConfig *named = wl_settings_value_at(settings, row);
        if (table->rows[row].type == WL_SETTING_PART && named &&
            named != wl_settings_value_at(base, row) && named->name &&
            g_str_has_prefix(named->name, table->rows[row].key))
            warn_of_discarded(study, base, settings, row);
    }
}

/* `options` holds the settings that options give, or is NULL. */
static gboolean add_machine(WlPlanner *planner, WlCase machine, const WlSettings *base,
                            const GPtrArray *options, GError **error)
{
    WlStudy *study = planner->study;
    const char *name = machine.system_name;
    g_autoptr(WlSettings) settings = wl_settings_copy(base);
    g_autoptr(WlSettings) pattern = wl_settings_new(wl_pattern_table());
    g_autoptr(WlSettings) timing = wl_settings_new(wl_timing_table());
    if (!wl_changes_apply(planner->changes, machine.varied, NULL, timing, error) ||
        !wl_axes_read_timing(&machine.run, timing, error) ||
        !wl_changes_apply(planner->changes, machine.varied, options, settings, error) ||
        !wl_changes_apply(planner->changes, machine.varied, NULL, pattern, error))
        return FALSE;
    wl_warn_of_lost_fit(settings, study->warnings);
    warn_of_replaced_parts(study, base, settings);
    WlEnvironment environment = {planner->scripted, planner->changes, machine.varied, options};
    GArray *limits = wl_limits_new();
    g_ptr_array_add(study->limits, limits);
    machine.limits = limits;
    if (!wl_environment_apply(&environment, settings, limits, study->warnings, error))
        return wl_blame(error, "on %s: ", name);
    if (wl_request_first(study->request, WL_OPTION_ALGORITHM))
        warn_of_overruled_overrides(study, settings);
    if (wl_settings_table(base) == wl_loggops_table()) {
        if (!wl_settings_fill(settings, &machine.run.loggops, error))
            return FALSE;
    } else {
        WlSystem *system = wl_system_new(settings, study->warnings, error);
        if (!system)
            return FALSE;
        g_ptr_array_add(study->systems, system);
        machine.run.system = system;
        if (!wl_system_place_buffers(system, study->warnings, error))
            return wl_blame(error, "on %s: ", name);
    }
    gboolean has_accelerator = machine.run.system && machine.run.system->node.accelerator.count;
    if (!wl_pattern_read(machine.run.benchmark.pattern, pattern, has_accelerator,
                         &machine.run.pattern, error) ||
        !wl_planner_add_loads(planner, machine, error))
        return FALSE;
    return TRUE;
}

static gboolean build_piece(void *context, guint index, GError **error)
{
    const Plan *plan = context;
    Piece *piece = &g_array_index(plan->pieces, Piece, index);
    WlPlanner planner = *plan->planner;
    const WlStudy *whole = planner.study;
    piece->study = (WlStudy){.request = whole->request,
                             .combinations = whole->combinations,
                             .warnings = wl_warnings_new(),
                             .systems = g_ptr_array_new(),
                             .loads = g_ptr_array_new(),
                             .limits = g_ptr_array_new()};
    planner.study = &piece->study;
    planner.machines = piece->machines = g_array_new(FALSE, FALSE, sizeof(WlCase));
    g_autoptr(GPtrArray) options = wl_request_first(whole->request, WL_OPTION_ON)
                                       ? wl_axes_pick_settings(whole->request, piece->options)
                                       : NULL;
    WlCase machine = {planner.axes->common, piece->name,
                      .varied = whole->combinations->pdata[piece->combination]};
    g_autoptr(GPtrArray) kept =
        options ? wl_options_spare_fit(options, piece->base, piece->study.warnings) : NULL;
    return add_machine(&planner, machine, piece->base, kept, error);
}

static void join_piece(WlPlanner *planner, Piece *piece)
{
    WlStudy *study = planner->study;
    if (!piece->machines)
        return;
    g_array_append_vals(planner->machines, piece->machines->data, piece->machines->len);
    g_array_unref(piece->machines);
    wl_warnings_add_all(study->warnings, piece->study.warnings);
    g_ptr_array_unref(piece->study.warnings);
    g_ptr_array_extend_and_steal(study->systems, piece->study.systems);
    g_ptr_array_extend_and_steal(study->loads, piece->study.loads);
    g_ptr_array_extend_and_steal(study->limits, piece->study.limits);
}

static void add_pieces(const Plan *plan, const char *name, const WlSettings *base, guint options)
{
    for (guint i = 0; i < options; i++)
        for (guint j = 0; j < plan->planner->study->combinations->len; j++)
            g_array_append_vals(
                plan->pieces, &(Piece){.name = name, .base = base, .options = i, .combination = j},
                1);
}

gboolean wl_planner_read_machines(WlPlanner *planner, GError **error)
{
    const WlRequest *request = planner->study->request;
    const GPtrArray *names = request->values[WL_OPTION_ON];
    g_autoptr(GPtrArray) bases = g_ptr_array_new_with_free_func((GDestroyNotify)wl_settings_free);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    Plan plan = {planner, pieces};
    for (guint i = 0; i < names->len; i++) {
        const WlConfig *name = names->pdata[i];
        WlSettings *base =
            request->lent.system
                ? wl_settings_copy(request->lent.system)
                : wl_study_load_settings(wl_system_table(), name, planner->study->warnings, error);
        if (!base)
            return FALSE;
        g_ptr_array_add(bases, base);
        add_pieces(&plan, name->text, base, (guint)wl_axes_count_settings(request));
    }
    if (!names->len) {
        g_ptr_array_add(bases, wl_settings_new(wl_loggops_table()));
        add_pieces(&plan, "loggops", bases->pdata[0], 1);
    }
    gboolean fine = wl_parallel_for(pieces->len, request->threads, build_piece, &plan, error);
    for (guint i = 0; i < pieces->len; i++)
        join_piece(planner, &g_array_index(pieces, Piece, i));
    return fine;
}
