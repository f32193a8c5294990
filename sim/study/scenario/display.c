#include "study/scenario/display.h"

#include <string.h>

#include "base/error.h"
#include "study/fields.h"
#include "study/scenario/values.h"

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

gboolean wl_part_read_display(WlScenarioPart *part, GError **error)
{
    return read_columns(part, error) && read_charts(part, error) && read_ratio(part, error) &&
           read_side_by_side(part, error);
}
