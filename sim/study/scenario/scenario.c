/* Reads a scenario's file. */
#include "study/scenario/scenario.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/scenario/display.h"
#include "study/scenario/file.h"
#include "study/scenario/measured_files.h"
#include "study/scenario/values.h"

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
    return read_cases(part, options, error) && wl_part_read_display(part, error);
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
