/* Reads a scenario's file. */
#include "study/scenario.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/fields.h"
#include "study/scenario_file.h"
#include "study/scenario_measured.h"
#include "study/scenario_values.h"

#define HEADING_KEYS "format", "kind", "description", "folder"
/* A root that has any of these is a decision's. */
#define DECISION_KEYS "mix", "offers"
#define PART_KEYS "text", "after", "columns", "plot", "ratio", "side_by_side", "cases", "measured"
enum { LONGEST_NAME = 60 };

void wl_scenario_case_free(WlScenarioCase *one)
{
    if (one->study)
        wl_study_free(one->study);
    if (one->measured)
        g_array_unref(one->measured);
    g_clear_pointer(&one->hosts, g_ptr_array_unref);
    wl_request_free(one->request);
    g_free(one);
}

static void free_part(void *data)
{
    WlScenarioPart *part = data;
    g_ptr_array_unref(part->columns);
    g_array_unref(part->charts);
    g_ptr_array_unref(part->cases);
    g_free(part);
}

void wl_scenario_free(WlScenario *scenario)
{
    g_ptr_array_unref(scenario->parts);
    g_ptr_array_unref(scenario->warnings);
    g_clear_pointer(&scenario->root, wl_config_unref);
    wl_request_free(scenario->overrides);
    wl_request_free(scenario->options);
    g_free(scenario);
}

static WlScenarioCase *add_case(WlScenarioPart *part, const WlConfig *source,
                                const WlRequest *inherited)
{
    WlScenarioCase *one = g_new0(WlScenarioCase, 1);
    one->source = source;
    one->request = wl_request_new();
    wl_request_overlay(one->request, inherited);
    g_ptr_array_add(part->cases, one);
    return one;
}

static gboolean finish_case(WlScenarioCase *one, GError **error)
{
    if (wl_case_names_files(one))
        return wl_items_check(wl_config_member(one->source, "measured"), WL_CONFIG_VALUE, error) &&
               wl_request_refuse_if_given(one->request, WL_OPTION_REPLAY,
                                          "does not go with files of benchmark output", error);
    if (!wl_request_first(one->request, WL_OPTION_BENCH) ==
        !wl_request_first(one->request, WL_OPTION_REPLAY))
        return wl_refuse(error,
                         "%s: a scenario names one workload; write either bench = \"NAME\"; or "
                         "replay = \"TRACE\";",
                         one->source->origin);
    one->measured = wl_measured_read(wl_config_member(one->source, "measured"), error);
    if (one->measured)
        wl_measured_lend_sizes(one->measured, one->request);
    return one->measured != NULL;
}

static gboolean read_case(WlScenarioPart *part, const WlConfig *group, const WlRequest *inherited,
                          GError **error)
{
    static const char *const keys[] = {"label", "measured", NULL};
    WlScenarioCase *one = add_case(part, group, inherited);
    if (!wl_request_read(one->request, group, keys, error) ||
        !wl_group_read_text(group, "label", &one->label, error))
        return FALSE;
    if (!one->label || !*one->label)
        return wl_refuse(error, "%s: a case has no label; add label = \"...\";", group->origin);
    for (guint i = 0; i + 1 < part->cases->len; i++)
        if (strcmp(((WlScenarioCase *)part->cases->pdata[i])->label, one->label) == 0)
            return wl_refuse(error, "%s: two cases are labelled \"%.60s\"; change one",
                             group->origin, one->label);
    return finish_case(one, error);
}

static gboolean read_cases(WlScenarioPart *part, const WlRequest *inherited, GError **error)
{
    const WlConfig *cases = wl_config_member(part->source, "cases");
    const WlConfig *measured = wl_config_member(part->source, "measured");
    if (!cases)
        return finish_case(add_case(part, part->source, inherited), error);
    if (measured)
        return wl_refuse(error, "%s: measured stands beside cases; move it into the one measured",
                         measured->origin);
    if (!wl_items_check(cases, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(cases); i++)
        if (!read_case(part, wl_items_at(cases, i), inherited, error))
            return FALSE;
    return TRUE;
}

static gboolean sweeps(const WlScenarioPart *part, const char *key)
{
    for (guint i = 0; i < part->cases->len; i++) {
        const WlScenarioCase *one = part->cases->pdata[i];
        const GPtrArray *values = one->request->values[WL_OPTION_VARY];
        for (guint j = 0; j < values->len; j++) {
            const char *text = ((WlConfig *)values->pdata[j])->text;
            if (g_str_has_prefix(text, key) && strcspn(text, " =") == strlen(key))
                return TRUE;
        }
    }
    return FALSE;
}

static const WlField *find_field(const WlConfig *name, GError **error)
{
    const WlField *field = wl_field_find(name->text, error);
    if (!field)
        g_prefix_error(error, "%s: ", name->origin);
    return field;
}

/* The key of a field, or of a setting that the part sweeps. */
static const char *find_key(const WlScenarioPart *part, const WlConfig *name, GError **error)
{
    if (sweeps(part, name->text))
        return name->text;
    const WlField *field = find_field(name, error);
    return field ? field->key : NULL;
}

static const WlField *find_figure(const WlConfig *name, GError **error)
{
    const WlField *field = find_field(name, error);
    if (!field || field->unit != WL_UNIT_TEXT)
        return field;
    wl_error_set(error, WL_ERROR_INPUT, "%s: %s is text; name a figure, such as time_us",
                 name->origin, field->key);
    return NULL;
}

static gboolean read_chart(WlScenarioPart *part, const WlConfig *group, GError **error)
{
    static const char *const keys[] = {"x", "y", "title", NULL};
    const WlConfig *y = wl_config_member(group, "y");
    WlChart chart = {0};
    if (!wl_group_check(group, keys, error) || !wl_items_check(y, WL_CONFIG_VALUE, error) ||
        !wl_group_read_text(group, "x", &chart.x, error) ||
        !wl_group_read_text(group, "title", &chart.title, error))
        return FALSE;
    if (chart.x && strcmp(chart.x, "case") != 0) {
        chart.x = find_key(part, wl_config_member(group, "x"), error);
        if (!chart.x)
            return FALSE;
    }
    for (guint i = 0; i < wl_items_count(y); i++) {
        const WlField *field = find_figure(wl_items_at(y, i), error);
        if (!field)
            return FALSE;
        if (i == WL_CHART_FIELDS || (i && field->unit != wl_field_find(chart.y[0], NULL)->unit))
            return wl_refuse(error, "%s: y takes at most %d fields, all of one unit; add a plot",
                             y->origin, WL_CHART_FIELDS);
        chart.y[i] = field->key;
    }
    g_array_append_val(part->charts, chart);
    return TRUE;
}

static gboolean read_charts(WlScenarioPart *part, GError **error)
{
    const WlConfig *plot = wl_config_member(part->source, "plot");
    if (!plot || g_strcmp0(plot->text, "true") == 0) {
        g_array_set_size(part->charts, 1);
        return TRUE;
    }
    if (g_strcmp0(plot->text, "false") == 0)
        return TRUE;
    if (!wl_items_check(plot, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(plot); i++)
        if (!read_chart(part, wl_items_at(plot, i), error))
            return FALSE;
    return TRUE;
}

static gboolean require_cases(const WlScenarioPart *part, const WlConfig *asked, GError **error)
{
    return wl_config_member(part->source, "cases") ||
           wl_refuse(error, "%s: %s compares cases, and there are none; add cases, or remove it",
                     asked->origin, asked->name);
}

static gboolean read_ratio(WlScenarioPart *part, GError **error)
{
    const WlConfig *ratio = wl_config_member(part->source, "ratio");
    if (!ratio || !wl_group_read_text(part->source, "ratio", &part->ratio, error))
        return !ratio;
    const WlField *field = find_figure(ratio, error);
    part->ratio = field ? field->key : NULL;
    return field && require_cases(part, ratio, error);
}

static gboolean read_side_by_side(WlScenarioPart *part, GError **error)
{
    static const char *const inputs[] = {"bytes",    "system", "mpi",    "nodes", "ppn", "model",
                                         "progress", "load",   "memory", "path",  NULL};
    const WlConfig *given = wl_config_member(part->source, "side_by_side");
    const char *text = "false";
    if (!wl_group_read_text(part->source, "side_by_side", &text, error))
        return FALSE;
    if (strcmp(text, "false") == 0)
        return TRUE;
    gboolean of_cases = strcmp(text, "true") == 0 || strcmp(text, "case") == 0;
    part->side_by_side = of_cases ? "case" : text;
    if (of_cases)
        return require_cases(part, given, error);
    return g_strv_contains(inputs, text) || sweeps(part, text) ||
           wl_refuse(error,
                     "%s: side_by_side takes true, false, a key of vary, or one of bytes, system, "
                     "mpi, nodes, ppn, model, progress, load, memory and path",
                     given->origin);
}

static gboolean read_columns(WlScenarioPart *part, GError **error)
{
    const WlConfig *columns = wl_config_member(part->source, "columns");
    if (!wl_items_check(columns, WL_CONFIG_VALUE, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(columns); i++) {
        const char *key = find_key(part, wl_items_at(columns, i), error);
        if (!key)
            return FALSE;
        g_ptr_array_add(part->columns, (char *)key);
    }
    return TRUE;
}

static gboolean read_texts(const WlConfig *group, const WlConfig **text, const WlConfig **after,
                           GError **error)
{
    *text = wl_config_member(group, "text");
    *after = wl_config_member(group, "after");
    return wl_items_check(*text, WL_CONFIG_VALUE, error) &&
           wl_items_check(*after, WL_CONFIG_VALUE, error);
}

static WlScenarioPart *add_part(WlScenario *scenario, const WlConfig *source)
{
    WlScenarioPart *part = g_new0(WlScenarioPart, 1);
    part->source = source;
    part->columns = g_ptr_array_new();
    part->charts = g_array_new(FALSE, TRUE, sizeof(WlChart));
    part->cases = g_ptr_array_new_with_free_func((GDestroyNotify)wl_scenario_case_free);
    g_ptr_array_add(scenario->parts, part);
    return part;
}

static gboolean finish_part(WlScenarioPart *part, const WlRequest *options, GError **error)
{
    return read_cases(part, options, error) && read_columns(part, error) &&
           read_charts(part, error) && read_ratio(part, error) && read_side_by_side(part, error);
}

/* A part's name is also that of its plots' files. */
static gboolean check_name(const WlScenario *scenario, const WlScenarioPart *part, GError **error)
{
    gsize length = part->name ? strlen(part->name) : 0;
    if (!length || length > LONGEST_NAME || *part->name == '-' ||
        strspn(part->name, G_CSET_a_2_z G_CSET_DIGITS "-") != length)
        return wl_refuse(error,
                         "%s: a part needs a short name of small letters, digits and -; write "
                         "name = \"first-look\";",
                         part->source->origin);
    for (guint i = 0; i + 1 < scenario->parts->len; i++)
        if (strcmp(((WlScenarioPart *)scenario->parts->pdata[i])->name, part->name) == 0)
            return wl_refuse(error, "%s: two parts are named %s; change one", part->source->origin,
                             part->name);
    return TRUE;
}

static gboolean read_part(WlScenario *scenario, const WlConfig *group, const WlRequest *inherited,
                          GError **error)
{
    static const char *const keys[] = {"name", "heading", PART_KEYS, NULL};
    WlScenarioPart *part = add_part(scenario, group);
    g_autoptr(WlRequest) options = wl_request_new();
    wl_request_overlay(options, inherited);
    return wl_request_read(options, group, keys, error) &&
           wl_group_read_text(group, "name", &part->name, error) &&
           wl_group_read_text(group, "heading", &part->heading, error) &&
           check_name(scenario, part, error) &&
           read_texts(group, &part->text, &part->after, error) && finish_part(part, options, error);
}

static gboolean read_root(WlScenario *scenario, GError **error)
{
    static const char *const of_a_part[] = {PART_KEYS, NULL};
    static const char *const keys[] = {HEADING_KEYS, "lesson", "parts", PART_KEYS, NULL};
    const WlConfig *root = scenario->root;
    const WlConfig *parts = wl_config_member(root, "parts");
    scenario->is_story = parts != NULL;
    for (const char *const *key = of_a_part; *key; key++) {
        const WlConfig *given = wl_config_member(root, *key);
        scenario->is_story |= given != NULL;
        if (given && parts && strcmp(*key, "text") != 0 && strcmp(*key, "after") != 0)
            return wl_refuse(error, "%s: %s stands beside parts; move it into one", given->origin,
                             *key);
    }
    WlRequest *options = scenario->options;
    if (!wl_request_read(options, root, keys, error) ||
        !read_texts(root, &scenario->text, &scenario->after, error) ||
        !wl_items_check(parts, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(parts); i++)
        if (!read_part(scenario, wl_items_at(parts, i), options, error))
            return FALSE;
    return parts || finish_part(add_part(scenario, root), options, error);
}

static gboolean read_without_parts(WlScenario *scenario, GError **error)
{
    static const char *const of_a_command[] = {HEADING_KEYS, WL_SCENARIO_COMMANDS, NULL};
    static const char *const of_a_decision[] = {HEADING_KEYS, "text", "after", DECISION_KEYS, NULL};
    scenario->is_decision = !scenario->command;
    if (!wl_request_read(scenario->options, scenario->root,
                         scenario->command ? of_a_command : of_a_decision, error) ||
        !read_texts(scenario->root, &scenario->text, &scenario->after, error))
        return FALSE;
    wl_request_overlay(scenario->options, scenario->overrides);
    return TRUE;
}

WlScenario *wl_scenario_load(const char *name, GError **error)
{
    g_autoptr(WlScenario) scenario = g_new0(WlScenario, 1);
    scenario->parts = g_ptr_array_new_with_free_func(free_part);
    scenario->warnings = wl_warnings_new();
    scenario->overrides = wl_request_new();
    scenario->options = wl_request_new();
    if (!wl_scenario_open(scenario, name, error) || !wl_scenario_read_command(scenario, error) ||
        !wl_group_read_text(scenario->root, "description", &scenario->description, error))
        return NULL;
    if (scenario->overrides->description)
        scenario->description = scenario->overrides->description;
    gboolean fine =
        scenario->command ||
                wl_config_has_any(scenario->root, (const char *const[]){DECISION_KEYS, NULL})
            ? read_without_parts(scenario, error)
            : read_root(scenario, error);
    return fine ? g_steal_pointer(&scenario) : NULL;
}
