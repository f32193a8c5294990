/* A receipt reads "DIGEST BENCHMARK NODESxPPN RANKS LOW:HIGH". A size between two that were fitted
 * counts as fitted too, as it is no test of the model. */
#include "study/fitted.h"

#include <string.h>

#include "base/scan.h"

typedef struct {
    WlBytes low, high;
} Range;

static char *name_run(const WlMeasurements *measurements, const WlPoint *point, guint repeat)
{
    const WlPoint *sample =
        &g_array_index(measurements->samples, WlPoint, point->first_sample + repeat);
    return g_strdup_printf("%s %s %ux%u %u ", sample->digest, sample->benchmark, sample->nodes,
                           sample->ppn, sample->ranks);
}

GStrv wl_fitted_receipts(const WlMeasurements *measurements, const WlPoint *points, guint count)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GHashTable) ranges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const WlPoint *point = points; point < points + count; point++) {
        for (guint i = 0; i < point->repeats; i++) {
            g_autofree char *run = name_run(measurements, point, i);
            Range *range = g_hash_table_lookup(ranges, run);
            if (range) {
                *range = (Range){MIN(range->low, point->bytes), MAX(range->high, point->bytes)};
                continue;
            }
            Range first = {point->bytes, point->bytes};
            g_ptr_array_add(runs, run);
            g_hash_table_insert(ranges, g_steal_pointer(&run), g_memdup2(&first, sizeof first));
        }
    }
    GStrv receipts = g_new0(char *, runs->len + 1);
    for (guint i = 0; i < runs->len; i++) {
        const Range *range = g_hash_table_lookup(ranges, runs->pdata[i]);
        receipts[i] = g_strdup_printf("%s%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                                      (char *)runs->pdata[i], range->low, range->high);
    }
    return receipts;
}

static gboolean covers(const char *receipt, const char *run, WlBytes bytes)
{
    Range range = {0};
    const char *colon = receipt && g_str_has_prefix(receipt, run)
                            ? wl_read_integer(receipt + strlen(run), &range.low)
                            : NULL;
    return colon && *colon == ':' && wl_read_integer(colon + 1, &range.high) &&
           bytes >= range.low && bytes <= range.high;
}

gboolean wl_point_is_fitted(const WlMeasurements *measurements, const WlPoint *point,
                            const WlSettings *system)
{
    const WlConfig *list = wl_settings_value(system, WL_FITTED_KEY);
    for (guint i = 0; list && list->children && i < point->repeats; i++) {
        g_autofree char *run = name_run(measurements, point, i);
        for (guint j = 0; j < list->children->len; j++)
            if (covers(((WlConfig *)list->children->pdata[j])->text, run, point->bytes))
                return TRUE;
    }
    return FALSE;
}
