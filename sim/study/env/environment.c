#include "study/env/environment.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "study/env/script.h"
#include "study/env/translation.h"

static void clear_limit(void *limit)
{
    g_free(((WlLimit *)limit)->reason);
}

GArray *wl_limits_new(void)
{
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(WlLimit));
    g_array_set_clear_func(limits, clear_limit);
    return limits;
}

gboolean wl_limits_check(const GArray *limits, guint32 collectives, guint32 nodes, guint32 ranks,
                         GError **error)
{
    for (guint i = 0; i < limits->len; i++) {
        const WlLimit *limit = &g_array_index(limits, WlLimit, i);
        if ((!limit->collectives || (limit->collectives & collectives)) &&
            (nodes > limit->most_nodes || ranks > limit->most_ranks))
            return wl_refuse(error, "%s", limit->reason);
    }
    return TRUE;
}

const WlFamily *const *wl_families(void)
{
    static const WlVariableInfo none[] = {{NULL, NULL}};
    static const char *const mvapich_prefixes[] = {"MV2_", "MVP_", NULL};
    static const char *const other_prefixes[] = {"PSM_",   "PSM2_", "PSM3_", "HCOLL_", "UCC_",
                                                 "SHARP_", "MXM_",  "DAPL_", NULL};
    static const WlFamily mvapich = {"MVAPICH", "mvapich", mvapich_prefixes, none, NULL};
    static const WlFamily others = {NULL, "", other_prefixes, none, NULL};
    static const WlFamily *const families[] = {
        &wl_openmpi_family, &wl_intel_family, &wl_mpich_family, &wl_ofi_family, &wl_ucx_family,
        &wl_nccl_family,    &mvapich,         &others,          NULL,
    };
    return families;
}

const WlFamily *wl_family_of(const char *name)
{
    for (const WlFamily *const *family = wl_families(); *family; family++)
        for (const char *const *prefix = (*family)->prefixes; *prefix; prefix++)
            if (g_str_has_prefix(name, *prefix))
                return *family;
    return NULL;
}

gboolean wl_library_reads(const char *variables, const char *key)
{
    g_auto(GStrv) entries = g_strsplit(variables, ",", -1);
    for (char **entry = entries; *entry; entry++)
        if (g_str_has_prefix(g_strstrip(*entry), key))
            return TRUE;
    return FALSE;
}

/* A script that is named on the command line might be expected to win over a scenario. */
static void warn_of_overruled(const WlRequest *request, const GPtrArray *scripted,
                              GPtrArray *warnings)
{
    const GPtrArray *values = request->values[WL_OPTION_ENV];
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        g_auto(GStrv) halves = g_strsplit(value->text, "=", 2);
        const WlConfig *loser =
            halves[0] && halves[1] ? wl_variables_find(scripted, halves[0]) : NULL;
        if (value->file && loser && strcmp(loser->text, halves[1]) != 0)
            wl_warn(warnings, "%s gives way to %.200s from %s; --env replaces both", loser->origin,
                    value->text, value->origin);
    }
}

GPtrArray *wl_environment_read(const WlRequest *request, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) variables = wl_config_array_new();
    const GPtrArray *scripts = request->values[WL_OPTION_ENV_FILE];
    for (guint i = 0; i < scripts->len; i++)
        if (!wl_script_read(scripts->pdata[i], variables, warnings, error))
            return NULL;
    if (scripts->len && !((const WlConfig *)scripts->pdata[scripts->len - 1])->file)
        warn_of_overruled(request, variables, warnings);
    return g_steal_pointer(&variables);
}

static void add_variable(GPtrArray *variables, const WlConfig *change)
{
    const char *name = change->name + strlen(WL_ENV_PREFIX);
    g_autofree char *origin = change->file ? g_strconcat(change->origin, ": ", name, NULL) : NULL;
    WlConfig *variable = wl_config_new_value(
        name, strcmp(change->text, "unset") == 0 ? "" : change->text, origin ? origin : name);
    variable->file = g_strdup(change->file);
    wl_variables_put(variables, variable);
}

/* Sorts what the user gave into variables and settings. */
static void gather(const WlEnvironment *environment, GPtrArray *variables, GPtrArray *given)
{
    for (guint i = 0; i < environment->scripted->len; i++)
        g_ptr_array_add(variables, wl_config_ref(environment->scripted->pdata[i]));
    const GPtrArray *sources[] = {environment->options, environment->changes->fixed,
                                  environment->picked};
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++) {
        for (guint j = 0; sources[i] && j < sources[i]->len; j++) {
            WlConfig *change = sources[i]->pdata[j];
            if (g_str_has_prefix(change->name, WL_ENV_PREFIX))
                add_variable(variables, change);
            else
                g_ptr_array_add(given, change);
        }
    }
}

/* Libraries have many real names that differ by a short word, as NCCL_SHM_DISABLE does from
 * NCCL_IB_DISABLE, so only the words that differ are judged. */
static gboolean is_slip(const char *name, const char *known)
{
    if (g_strv_contains(WL_WORDS("OMPI_MCA_plm", "OMPI_MCA_bml", "OMPI_MCA_rml"), name))
        return FALSE;
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    g_auto(GStrv) others = g_strsplit(known, "_", -1);
    gboolean is_near = TRUE;
    gboolean are_paired = g_strv_length(words) == g_strv_length(others);
    for (guint i = 0; are_paired && words[i]; i++) {
        g_autofree char *hint = wl_suggest(words[i], WL_WORDS(others[i]));
        is_near &= g_str_has_prefix(hint, "did you");
    }
    return is_near;
}

/* "; did you mean ...?" if the name is near a modelled one, and otherwise "". */
static char *spelling_hint(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (const WlFamily *const *family = wl_families(); *family; family++) {
        for (const WlVariableInfo *info = (*family)->variables; info->name; info++) {
            g_auto(GStrv) halves = g_strsplit(info->name, "*", 2);
            for (WlCollective each = 0; each < (halves[1] ? WL_COLLECTIVES : 1); each++) {
                g_autofree char *upper = g_ascii_strup(wl_collective_name(each), -1);
                gboolean is_lower = g_str_has_prefix(info->name, "OMPI_");
                g_ptr_array_add(names,
                                g_strjoinv(is_lower ? wl_collective_name(each) : upper, halves));
            }
        }
    }
    const char *const *known = (const char *const *)names->pdata;
    g_autofree char *hint = wl_suggest(name, known);
    g_auto(GStrv) quoted = g_strsplit(hint, "\"", 3);
    return g_str_has_prefix(hint, "did you mean \"") && !g_strv_contains(known, name) &&
                   is_slip(name, quoted[1])
               ? g_strconcat("; ", hint, NULL)
               : g_strdup("");
}

static void warn_of_unread(WlTranslation *translation, const WlConfig *variable)
{
    const WlFamily *family = wl_family_of(variable->name);
    if (family && family->title && !wl_env_reads(translation, family->key)) {
        wl_env_warn(translation, variable,
                    "has no effect with the library %s, which does not read %s's variables; "
                    "--mpi chooses another",
                    translation->system.mpi.model, family->title);
        return;
    }
    g_autofree char *hint = spelling_hint(variable->name);
    wl_env_warn(translation, variable, "is not modelled, and is left out%s", hint);
}

gboolean wl_environment_apply(const WlEnvironment *environment, WlSettings *settings,
                              GArray *limits, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) variables = wl_config_array_new();
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    gather(environment, variables, given);
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    g_ptr_array_extend(unread, variables, NULL, NULL);
    WlTranslation translation = {unread, given, settings, .limits = limits, .warnings = warnings};
    if (wl_settings_table(settings) != wl_system_table())
        wl_env_idle_all(&translation, "", "on the LogGOPS machine, which has no library");
    if (!unread->len)
        return TRUE;
    if (!wl_settings_fill(settings, &translation.system, error))
        return FALSE;
    for (const WlFamily *const *family = wl_families(); *family; family++)
        if ((*family)->translate && wl_env_reads(&translation, (*family)->key) &&
            !(*family)->translate(&translation, error))
            return FALSE;
    for (guint i = 0; i < unread->len; i++)
        warn_of_unread(&translation, unread->pdata[i]);
    return TRUE;
}
