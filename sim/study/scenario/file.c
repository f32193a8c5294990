#include "study/scenario/file.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/limits.h"
#include "study/scenario/values.h"

/* Names are looked for beside a value's `file`. Its `origin` still says where it stands. */
static void move_values(WlConfig *config, const char *from, const char *to)
{
    for (guint i = 0; config->children && i < config->children->len; i++)
        move_values(config->children->pdata[i], from, to);
    if (g_strcmp0(config->file, from) == 0) {
        g_free(config->file);
        config->file = g_strdup(to);
    }
}

static gboolean read_folder(WlConfig *root, const char *path, GError **error)
{
    const char *folder = NULL;
    if (!wl_group_read_text(root, "folder", &folder, error))
        return FALSE;
    if (!folder)
        return TRUE;
    g_autofree char *whole = wl_path_beside(path, folder);
    if (!g_file_test(whole, G_FILE_TEST_IS_DIR))
        return wl_refuse(error, "%s: there is no folder %s; say where this scenario's files are",
                         wl_config_member(root, "folder")->origin, whole);
    g_autofree char *inside = g_strconcat(whole, "/", NULL);
    move_values(root, path, inside);
    return TRUE;
}

static WlConfig *load_root(const char *name, const char *beside, GError **error)
{
    g_autofree char *path = wl_path_beside(beside, name);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_free(path);
        path = wl_catalogue_find("scenario", name, beside, error);
    }
    g_autoptr(WlConfig) root = path ? wl_config_load(path, error) : NULL;
    if (root && strcmp(wl_config_kind(root), "scenario") != 0) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s:1: a scenario names one workload; write either bench = \"NAME\"; or "
                     "replay = \"TRACE\";%s",
                     path,
                     wl_config_member(root, "base")
                         ? " or, if its base is a scenario, kind = \"scenario\";"
                         : "");
        return NULL;
    }
    return root && read_folder(root, path, error) ? g_steal_pointer(&root) : NULL;
}

/* A file with a base holds what a command line could. The first file lies over all the others. */
static gboolean read_overrides(WlScenario *scenario, const WlConfig *root, GError **error)
{
    static const char *const keys[] = {"format", "kind", "description", "folder",
                                       "base",   "part", NULL};
    const WlConfig *part = wl_config_member(root, "part");
    g_autoptr(WlRequest) own = wl_request_new();
    const char *description = NULL;
    if (!wl_request_read(own, root, keys, error) ||
        !wl_group_read_text(root, "description", &description, error) ||
        !wl_items_check(part, WL_CONFIG_VALUE, error))
        return FALSE;
    for (guint i = 0; i < wl_items_count(part); i++)
        if (!wl_request_add_value(own, WL_OPTION_PART, wl_items_at(part, i), error))
            return FALSE;
    own->description =
        g_strdup(scenario->overrides->description ? scenario->overrides->description : description);
    wl_request_overlay(own, scenario->overrides);
    wl_request_free(scenario->overrides);
    scenario->overrides = g_steal_pointer(&own);
    return TRUE;
}

gboolean wl_scenario_open(WlScenario *scenario, const char *name, GError **error)
{
    g_autoptr(WlConfig) root = load_root(name, NULL, error);
    for (guint depth = 0; root != NULL; depth++) {
        const WlConfig *base = wl_config_member(root, "base");
        if (!base)
            break;
        g_autoptr(WlConfig) over = g_steal_pointer(&root);
        if (depth == WL_BASES_LIMIT)
            return wl_refuse(error,
                             "%s: base leads back to this file, or through over %d; remove the "
                             "cycle, or merge some",
                             base->origin, WL_BASES_LIMIT);
        if (!wl_group_read_text(over, "base", &name, error) ||
            !read_overrides(scenario, over, error))
            return FALSE;
        root = load_root(name, base->file, error);
        if (!root)
            return wl_blame(error, "%s: base: ", base->origin);
    }
    scenario->root = g_steal_pointer(&root);
    return scenario->root != NULL;
}

gboolean wl_scenario_read_command(WlScenario *scenario, GError **error)
{
    static const char *const commands[] = {WL_SCENARIO_COMMANDS, NULL};
    for (const char *const *name = commands; *name; name++) {
        const WlConfig *given = wl_config_member(scenario->root, *name);
        if (given && scenario->command)
            return wl_refuse(error, "%s: %s stands beside %s; keep one", given->origin, *name,
                             scenario->command->name);
        if (!wl_items_check(given, WL_CONFIG_VALUE, error))
            return FALSE;
        scenario->command = given ? given : scenario->command;
    }
    return TRUE;
}

gboolean wl_scenario_reads_files(const WlScenario *scenario)
{
    return !g_strv_contains((const char *const[]){"explain", "tune", NULL},
                            scenario->command->name);
}

GStrv wl_scenario_operands(const WlScenario *scenario)
{
    const char *beside = wl_scenario_reads_files(scenario) ? scenario->command->file : NULL;
    GStrv operands = g_new0(char *, wl_items_count(scenario->command) + 1);
    for (guint i = 0; i < wl_items_count(scenario->command); i++)
        operands[i] = wl_path_beside(beside, wl_items_at(scenario->command, i)->text);
    return operands;
}
