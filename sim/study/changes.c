#include "study/changes.h"

#include <string.h>

#include "base/error.h"
#include "base/random.h"
#include "study/ranges.h"
#include "study/simulate.h"
#include "workload/benchmark.h"

static WlConfig *split_assignment(const WlConfig *given, const char *prefix, GError **error)
{
    const char *equals = strchr(given->text, '=');
    if (!equals || equals == given->text) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: \"%.80s\" is not an assignment; write %s=VALUE",
                     given->origin, given->text, strcmp(prefix, WL_ENV_PREFIX) ? "KEY" : "NAME");
        return NULL;
    }
    g_autofree char *name = g_strndup(given->text, (gsize)(equals - given->text));
    g_autofree char *key = g_strconcat(prefix, g_strstrip(name), NULL);
    g_autofree char *text = g_strstrip(g_strdup(equals + 1));
    gsize length = strlen(text);
    gboolean quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    if (quoted)
        text[length - 1] = '\0';
    return wl_request_derive(given, key, text + quoted);
}

/* The command line replaces a scenario's value for a key, and --vary one from --loggops. Anything
 * else given twice would lose one of the two. */
static gboolean make_room(GPtrArray *earlier, gboolean holds_sweeps, const WlConfig *value,
                          GError **error)
{
    for (guint i = 0; i < earlier->len; i++) {
        const WlConfig *old =
            holds_sweeps ? ((GPtrArray *)earlier->pdata[i])->pdata[0] : earlier->pdata[i];
        if (strcmp(old->name, value->name) != 0)
            continue;
        gboolean refines =
            g_str_has_prefix(old->name, "loggops.") && strcmp(old->origin, value->origin) != 0;
        if (!refines && (!old->file || value->file))
            return wl_refuse(error, "%s: %s is given twice; keep one", value->origin, value->name);
        g_ptr_array_remove_index(earlier, i);
        break;
    }
    return TRUE;
}

GPtrArray *wl_all_settings(void)
{
    const WlSettingTable *tables[] = {wl_system_table(), wl_load_table(), wl_pattern_table(),
                                      wl_timing_table(), wl_loggops_table()};
    GPtrArray *settings = g_ptr_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        for (gsize row = 0; row < tables[i]->count; row++)
            g_ptr_array_add(settings, (void *)&tables[i]->rows[row]);
    return settings;
}

static WlRangeKind kind_of(const char *key)
{
    g_autoptr(GPtrArray) rows = wl_all_settings();
    for (guint i = 0; i < rows->len; i++) {
        const WlSetting *row = rows->pdata[i];
        if (strcmp(row->key, key) == 0 && row->type != WL_SETTING_TEXT)
            return row->type == WL_SETTING_COUNT || row->type == WL_SETTING_BYTES ? WL_RANGE_WHOLE
                                                                                  : WL_RANGE_REAL;
    }
    return WL_RANGE_AS_ITS_ENDS;
}

/* A key has its own random stream, so its values stay when another key is added. */
static gboolean add_swept(const WlChanges *changes, GPtrArray *sweep, const WlConfig *key,
                          const char *text, GError **error)
{
    g_auto(GStrv) texts =
        wl_is_range(text) ? wl_range_expand(text, kind_of(key->name),
                                            wl_random(changes->seed, g_str_hash(key->name)), error)
                          : g_strdupv((char *[]){(char *)text, NULL});
    if (texts && !wl_request_check_values(sweep->len + g_strv_length(texts), error))
        return FALSE;
    for (char **each = texts; each && *each; each++)
        g_ptr_array_add(sweep, wl_request_derive(key, key->name, *each));
    return texts != NULL;
}

static gboolean add_change(WlChanges *changes, WlOption option, const WlConfig *given,
                           GError **error)
{
    const char *prefix = option == WL_OPTION_LOGGOPS ? "loggops."
                         : option == WL_OPTION_ENV   ? WL_ENV_PREFIX
                                                     : "";
    g_autoptr(WlConfig) value = split_assignment(given, prefix, error);
    if (!value || !make_room(changes->fixed, FALSE, value, error) ||
        !make_room(changes->sweeps, TRUE, value, error))
        return FALSE;
    if (option != WL_OPTION_VARY) {
        g_ptr_array_add(changes->fixed, g_steal_pointer(&value));
        return TRUE;
    }
    if (!*value->text)
        return wl_refuse(error, "%s: %s has no values; write KEY=V1,V2", value->origin,
                         value->name);
    GPtrArray *sweep = wl_config_array_new();
    g_ptr_array_add(changes->sweeps, sweep);
    g_auto(GStrv) parts = g_strsplit(value->text, strchr(value->text, ';') ? ";" : ",", -1);
    for (char **part = parts; *part; part++) {
        if (!add_swept(changes, sweep, value, g_strstrip(*part), error))
            return wl_blame(error, "%s: %s: ", value->origin, value->name);
        if (wl_range_is_random(*part) && parts[1])
            return wl_refuse(error, "%s: %s: a random sample stands alone; remove the other values",
                             value->origin, value->name);
    }
    if (wl_range_is_random(parts[0]))
        g_ptr_array_add(changes->drawn, g_ptr_array_ref(sweep));
    return TRUE;
}

static gboolean check_samples(WlChanges *changes, GError **error)
{
    GPtrArray *drawn = changes->drawn;
    for (guint i = drawn->len; i-- > 0;)
        if (!g_ptr_array_find(changes->sweeps, drawn->pdata[i], NULL))
            g_ptr_array_remove_index(drawn, i);
    for (guint i = 1; i < drawn->len; i++) {
        const GPtrArray *first = drawn->pdata[0];
        const GPtrArray *sweep = drawn->pdata[i];
        const WlConfig *value = sweep->pdata[0];
        if (sweep->len != first->len)
            return wl_refuse(error,
                             "%s: %s has %u random values and %s has %u, but they are drawn "
                             "together; give both the same number",
                             value->origin, value->name, sweep->len,
                             ((WlConfig *)first->pdata[0])->name, first->len);
    }
    return TRUE;
}

/* A seed that is no number is told with the other options. */
static guint64 first_seed(const WlRequest *request)
{
    const WlConfig *given = wl_request_first(request, WL_OPTION_SEED);
    gint64 seed = 1;
    return given && wl_count_parse(given->text, 0, (gint64)1 << 52, &seed, NULL) ? (guint64)seed
                                                                                 : 1;
}

/* Open-loop traffic is swept over its usual loads, unless some are given. */
static void add_usual_sweep(WlChanges *changes, const WlRequest *request)
{
    const WlConfig *bench = wl_request_first(request, WL_OPTION_BENCH);
    WlBenchmark benchmark;
    if (!bench || !wl_benchmark_find(bench->text, &benchmark, NULL) ||
        benchmark.shape != WL_OFFERED || wl_changes_find(changes, WL_OFFERED_LOAD_KEY))
        return;
    g_autoptr(WlConfig) sweep =
        wl_request_derive(bench, "vary", WL_OFFERED_LOAD_KEY "=" WL_USUAL_OFFERED_LOADS);
    add_change(changes, WL_OPTION_VARY, sweep, NULL);
}

WlChanges *wl_changes_new(const WlRequest *request, GError **error)
{
    static const WlOption options[] = {WL_OPTION_LOGGOPS, WL_OPTION_ENV, WL_OPTION_SET,
                                       WL_OPTION_VARY};
    g_autoptr(WlChanges) changes = g_new0(WlChanges, 1);
    changes->fixed = wl_config_array_new();
    changes->sweeps = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    changes->drawn = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    changes->seed = first_seed(request);
    for (gboolean from_file = TRUE; from_file >= FALSE; from_file--) {
        for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
            const GPtrArray *values = request->values[options[i]];
            for (guint j = 0; j < values->len; j++) {
                const WlConfig *given = values->pdata[j];
                if ((given->file != NULL) == from_file &&
                    !add_change(changes, options[i], given, error))
                    return NULL;
            }
        }
    }
    add_usual_sweep(changes, request);
    return check_samples(changes, error) ? g_steal_pointer(&changes) : NULL;
}

void wl_changes_free(WlChanges *changes)
{
    g_ptr_array_unref(changes->fixed);
    g_ptr_array_unref(changes->sweeps);
    g_ptr_array_unref(changes->drawn);
    g_free(changes);
}

/* Whether a sweep takes its place from the last of those that are drawn. */
static gboolean follows(const WlChanges *changes, const GPtrArray *sweep)
{
    guint index = 0;
    return g_ptr_array_find(changes->drawn, sweep, &index) && index + 1 < changes->drawn->len;
}

double wl_changes_count(const WlChanges *changes)
{
    double count = 1;
    for (guint i = 0; i < changes->sweeps->len; i++)
        if (!follows(changes, changes->sweeps->pdata[i]))
            count *= ((GPtrArray *)changes->sweeps->pdata[i])->len;
    return count;
}

GPtrArray *wl_changes_pick(const WlChanges *changes, guint combination)
{
    GPtrArray *picked = wl_config_array_new();
    guint sample = 0;
    for (guint i = changes->sweeps->len; i-- > 0;) {
        const GPtrArray *sweep = changes->sweeps->pdata[i];
        guint place = sample;
        if (!follows(changes, sweep)) {
            place = combination % sweep->len;
            combination /= sweep->len;
        }
        if (g_ptr_array_find(changes->drawn, sweep, NULL))
            sample = place;
        g_ptr_array_insert(picked, 0, wl_config_ref(sweep->pdata[place]));
    }
    return picked;
}

static const char *owner_of(const char *key)
{
    return g_str_has_prefix(key, "load.")         ? "load"
           : g_str_has_prefix(key, WL_ENV_PREFIX) ? "library"
           : g_str_has_prefix(key, "bench.")      ? "bench"
           : g_str_has_prefix(key, "pattern.")    ? "pattern"
                                                  : "machine";
}

gboolean wl_changes_apply(const WlChanges *changes, const GPtrArray *picked, const GPtrArray *extra,
                          WlSettings *settings, GError **error)
{
    const char *own = owner_of(wl_settings_table(settings)->prefix);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (extra)
        g_ptr_array_extend(values, (GPtrArray *)extra, NULL, NULL);
    const GPtrArray *sources[] = {changes->fixed, picked};
    for (gsize i = 0; i < G_N_ELEMENTS(sources) && sources[i]; i++)
        for (guint j = 0; j < sources[i]->len; j++)
            if (strcmp(owner_of(((WlConfig *)sources[i]->pdata[j])->name), own) == 0)
                g_ptr_array_add(values, sources[i]->pdata[j]);
    return wl_settings_apply(settings, values, error);
}

const WlConfig *wl_changes_find(const WlChanges *changes, const char *prefix)
{
    for (guint i = 0; i < changes->fixed->len + changes->sweeps->len; i++) {
        const WlConfig *value =
            i < changes->fixed->len
                ? changes->fixed->pdata[i]
                : ((GPtrArray *)changes->sweeps->pdata[i - changes->fixed->len])->pdata[0];
        if (g_str_has_prefix(value->name, prefix))
            return value;
    }
    return NULL;
}
