#include "workload/profile.h"

static void clear_function(void *function)
{
    g_free(((WlFunction *)function)->name);
    g_free(((WlFunction *)function)->ranks);
}

WlProfile *wl_profile_new(guint32 ranks)
{
    WlProfile *profile = g_new0(WlProfile, 1);
    profile->ranks = ranks;
    profile->functions = g_array_new(FALSE, FALSE, sizeof(WlFunction));
    g_array_set_clear_func(profile->functions, clear_function);
    profile->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    return profile;
}

void wl_profile_free(WlProfile *profile)
{
    g_hash_table_unref(profile->numbers);
    g_array_unref(profile->functions);
    g_free(profile);
}

guint32 wl_profile_function(WlProfile *profile, const char *name)
{
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(profile->numbers, name));
    if (!number) {
        WlFunction function = {g_strdup(name), NULL};
        number = g_array_append_val(profile->functions, function)->len;
        g_hash_table_insert(profile->numbers, function.name, GUINT_TO_POINTER(number));
    }
    return number;
}

gboolean wl_profile_has_calls(const WlProfile *profile, const char *name)
{
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(profile->numbers, name));
    return number && g_array_index(profile->functions, WlFunction, number - 1).ranks;
}

void wl_profile_add(WlProfile *profile, guint32 function, guint32 rank, WlCallTotals totals)
{
    WlFunction *known = &g_array_index(profile->functions, WlFunction, function - 1);
    if (G_UNLIKELY(!known->ranks))
        known->ranks = g_new0(WlCallTotals, profile->ranks);
    known->ranks[rank].calls += totals.calls;
    known->ranks[rank].bytes += totals.bytes;
    if (totals.time)
        known->ranks[rank].time = wl_time_add(known->ranks[rank].time, totals.time);
}
