/* A receipt reads "DIGEST BENCHMARK NODESxPPN RANKS LOW:HIGH VARIANT". A size between two that were
 * fitted counts as fitted too, as it is no test of the model. The variant tells a file's series of
 * one job apart, and a receipt without one covers them all. */
#include "study/fitted.h"

#include <string.h>

#include "base/scan.h"

typedef struct {
    WlBytes low, high;
} Range;

static char *name_variant(const WlPoint *point)
{
    enum { DIGITS = 6 };
    const char *traits[] = {point->suite,     point->library, point->memory,
                            point->algorithm, point->load,    point->mpi,
                            point->progress,  point->path,    point->settings};
    g_autoptr(GString) all = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(traits); i++)
        g_string_append_printf(all, "%s\t", traits[i] ? traits[i] : "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
    return g_strndup(digest, DIGITS);
}

static char *name_run(const WlMeasurements *measurements, const WlPoint *point, guint repeat)
{
    const WlPoint *sample =
        &g_array_index(measurements->samples, WlPoint, point->first_sample + repeat);
    return g_strdup_printf("%s %s %ux%u %u ", sample->digest, sample->benchmark, sample->nodes,
                           sample->ppn, sample->ranks);
}

typedef struct {
    char *run, *variant;
    Range range;
} Receipt;

static void free_receipt(void *data)
{
    Receipt *receipt = data;
    g_free(receipt->run);
    g_free(receipt->variant);
    g_free(receipt);
}

GStrv wl_fitted_receipts(const WlMeasurements *measurements, const WlPoint *points, guint count)
{
    g_autoptr(GPtrArray) receipts = g_ptr_array_new_with_free_func(free_receipt);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const WlPoint *point = points; point < points + count; point++) {
        g_autofree char *variant = name_variant(point);
        for (guint i = 0; i < point->repeats; i++) {
            g_autofree char *run = name_run(measurements, point, i);
            g_autofree char *name = g_strconcat(run, variant, NULL);
            Receipt *receipt = g_hash_table_lookup(by_name, name);
            if (!receipt) {
                receipt = g_new(Receipt, 1);
                *receipt =
                    (Receipt){g_strdup(run), g_strdup(variant), {point->bytes, point->bytes}};
                g_ptr_array_add(receipts, receipt);
                g_hash_table_insert(by_name, g_steal_pointer(&name), receipt);
            }
            receipt->range.low = MIN(receipt->range.low, point->bytes);
            receipt->range.high = MAX(receipt->range.high, point->bytes);
        }
    }
    GStrv texts = g_new0(char *, receipts->len + 1);
    for (guint i = 0; i < receipts->len; i++) {
        const Receipt *receipt = receipts->pdata[i];
        texts[i] = g_strdup_printf("%s%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT " %s", receipt->run,
                                   receipt->range.low, receipt->range.high, receipt->variant);
    }
    return texts;
}

static gboolean covers(const char *receipt, const char *run, const char *variant, WlBytes bytes)
{
    Range range = {0};
    const char *colon = receipt && g_str_has_prefix(receipt, run)
                            ? wl_read_integer(receipt + strlen(run), &range.low)
                            : NULL;
    const char *rest = colon && *colon == ':' ? wl_read_integer(colon + 1, &range.high) : NULL;
    return rest && (!*rest || strcmp(rest + 1, variant) == 0) && bytes >= range.low &&
           bytes <= range.high;
}

gboolean wl_point_is_fitted(const WlMeasurements *measurements, const WlPoint *point,
                            const WlSettings *system)
{
    const WlConfig *list = wl_settings_value(system, WL_FITTED_KEY);
    g_autofree char *variant = list ? name_variant(point) : NULL;
    for (guint i = 0; list && list->children && i < point->repeats; i++) {
        g_autofree char *run = name_run(measurements, point, i);
        for (guint j = 0; j < list->children->len; j++)
            if (covers(((WlConfig *)list->children->pdata[j])->text, run, variant, point->bytes))
                return TRUE;
    }
    return FALSE;
}
