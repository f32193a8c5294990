/* A receipt reads "DIGEST BENCHMARK NODESxPPN RANKS SIZES", with commas between the sizes. */
#include "study/fitted.h"

#include <string.h>

static char *name_run(const WlPoint *sample)
{
    return g_strdup_printf("%s %s %ux%u %u ", sample->digest, sample->benchmark, sample->nodes,
                           sample->ppn, sample->ranks);
}

static const WlPoint *repeat_of(const WlMeasurements *measurements, const WlPoint *point,
                                guint index)
{
    return &g_array_index(measurements->samples, WlPoint, point->first_sample + index);
}

static gboolean lists_size(const char *sizes, WlBytes bytes)
{
    g_autofree char *all = g_strconcat(",", sizes, ",", NULL);
    g_autofree char *one = g_strdup_printf(",%" G_GINT64_FORMAT ",", bytes);
    return strstr(all, one) != NULL;
}

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

GStrv wl_fitted_receipts(const WlMeasurements *measurements, const WlPoint *points, guint count)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_text);
    for (const WlPoint *point = points; point < points + count; point++) {
        for (guint i = 0; i < point->repeats; i++) {
            g_autofree char *run = name_run(repeat_of(measurements, point, i));
            GString *list = g_hash_table_lookup(sizes, run);
            if (!list) {
                list = g_string_new(NULL);
                g_ptr_array_add(runs, run);
                g_hash_table_insert(sizes, g_steal_pointer(&run), list);
            }
            if (!lists_size(list->str, point->bytes))
                g_string_append_printf(list, "%s%" G_GINT64_FORMAT, list->len ? "," : "",
                                       point->bytes);
        }
    }
    GStrv receipts = g_new0(char *, runs->len + 1);
    for (guint i = 0; i < runs->len; i++)
        receipts[i] = g_strconcat(
            runs->pdata[i], ((GString *)g_hash_table_lookup(sizes, runs->pdata[i]))->str, NULL);
    return receipts;
}

gboolean wl_point_is_fitted(const WlMeasurements *measurements, const WlPoint *point,
                            const WlSettings *system)
{
    const WlConfig *list = wl_settings_value(system, WL_FITTED_KEY);
    for (guint i = 0; list && list->children && i < point->repeats; i++) {
        g_autofree char *run = name_run(repeat_of(measurements, point, i));
        for (guint j = 0; j < list->children->len; j++) {
            const char *receipt = ((WlConfig *)list->children->pdata[j])->text;
            if (receipt && g_str_has_prefix(receipt, run) &&
                lists_size(receipt + strlen(run), point->bytes))
                return TRUE;
        }
    }
    return FALSE;
}
