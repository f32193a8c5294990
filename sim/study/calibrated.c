#include "study/calibrated.h"

#include "base/catalogue.h"
#include "base/warnings.h"
#include "study/calibrate/draws.h"

enum { MOST_THAT_LEAVE_CORES = 16 };

static gboolean is_resized(const WlSystem *other, const WlSystem *system, guint32 cores)
{
    const WlSettingTable *table = wl_system_table();
    for (gsize i = 0; other->node.cores == cores && i < table->count; i++)
        if (wl_settings_value(other->settings, table->rows[i].key) !=
                wl_settings_value(system->settings, table->rows[i].key) &&
            !g_str_equal(table->rows[i].key, "node.cores"))
            return FALSE;
    return other->node.cores == cores;
}

gboolean wl_study_fit_node(WlStudy *study, WlRun *run, GError **error)
{
    const WlSystem *system = run->system;
    if (!system || system->node.caches.fits_job == WL_FIT_NEVER || run->ppn == WL_PPN_FULL ||
        wl_settings_value(system->settings, "node.cores") ||
        run->ppn <= (system->node.caches.fits_job == WL_FIT_ALWAYS ? MOST_THAT_LEAVE_CORES
                                                                   : system->node.cores))
        return TRUE;
    const WlSystem *last = study->systems->pdata[study->systems->len - 1];
    if (!is_resized(last, system, run->ppn)) {
        g_autofree char *cores = g_strdup_printf("%u", run->ppn);
        g_autoptr(GPtrArray) values = wl_config_array_new();
        g_ptr_array_add(values, wl_config_new_value("node.cores", cores, "node.fits_job"));
        g_autoptr(WlSettings) settings = wl_settings_copy(system->settings);
        g_autoptr(GPtrArray) told_before = wl_warnings_new();
        WlSystem *resized = wl_settings_apply(settings, values, error)
                                ? wl_system_new(settings, told_before, error)
                                : NULL;
        if (!resized)
            return FALSE;
        resized->mpi.memory = system->mpi.memory;
        g_ptr_array_add(study->systems, resized);
        last = resized;
    }
    run->system = last;
    return TRUE;
}

GPtrArray *wl_options_spare_fit(const GPtrArray *options, const WlSettings *base,
                                GPtrArray *warnings)
{
    GPtrArray *kept = wl_config_array_new();
    const WlConfig *own = wl_settings_value(base, "mpi");
    gboolean is_fitted = own && wl_settings_value(base, WL_PARAMETERS_KEY);
    for (guint i = 0; i < options->len; i++) {
        WlConfig *option = options->pdata[i];
        gboolean resets = is_fitted && g_str_equal(option->name, "mpi");
        if (resets && g_ascii_strcasecmp(option->text, own->text) == 0)
            continue;
        if (resets)
            wl_warn(
                warnings,
                "%s was calibrated with %s, so %s has the catalogue's values and not the fitted "
                "ones",
                wl_settings_path(base), own->text, option->text);
        g_ptr_array_add(kept, wl_config_ref(option));
    }
    return kept;
}

/* The innermost part that the user named above a key, if the key's value is that part's own. */
static const WlSetting *find_supplier(const WlSettings *settings, const char *key)
{
    const WlSettingTable *table = wl_settings_table(settings);
    const WlSetting *part = NULL;
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++)
        if (row->type == WL_SETTING_PART && wl_setting_is_under(key, row->key) &&
            wl_settings_is_users(settings, row->key) &&
            (!part || wl_setting_is_under(row->key, part->key)))
            part = row;
    if (!part || !wl_settings_is_users(settings, key))
        return part;
    const WlConfig *name = wl_settings_value(settings, part->key);
    g_autofree char *file = wl_catalogue_find(part->choices[0], name->text, name->file, NULL);
    return file && g_strcmp0(file, wl_settings_value(settings, key)->file) == 0 ? part : NULL;
}

void wl_warn_of_lost_fit(const WlSettings *settings, GPtrArray *warnings)
{
    const WlConfig *list = wl_settings_table(settings) == wl_system_table()
                               ? wl_settings_value(settings, WL_PARAMETERS_KEY)
                               : NULL;
    for (guint i = 0; list && list->children && i < list->children->len; i++) {
        const WlConfig *parameter = list->children->pdata[i];
        const char *key = wl_config_text(parameter, "key");
        const WlSetting *part =
            key && !wl_parameter_stands(settings, parameter) ? find_supplier(settings, key) : NULL;
        const WlConfig *name = part ? wl_settings_value(settings, part->key) : NULL;
        /* wl_options_spare_fit() tells of --mpi. */
        if (name && !g_str_equal(name->origin, "--mpi"))
            wl_warn(warnings,
                    "%s: naming a part for %s drops the values that were fitted under it in %s, "
                    "so the calibrated system is no fair baseline; name both parts, as in "
                    "--vary %s=OLD,NEW, or change single figures with --set",
                    name->origin, part->key, list->file, part->key);
    }
}
