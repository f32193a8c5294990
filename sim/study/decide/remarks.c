/* The warnings of a decision's tasks. One that is not true of them all says where it is. */
#include "base/warnings.h"
#include "study/decide/names.h"
#include "study/decide/stages.h"

static GPtrArray *warnings_of(const WlDecision *decision, guint candidate, guint workload)
{
    return wl_candidate_task(wl_decision_candidate(decision, candidate), workload)->study->warnings;
}

static void add_place(GString *place, const char *word, const GPtrArray *labels, guint of)
{
    g_autofree char *names = labels->len < of ? wl_names_join(labels) : NULL;
    if (names)
        g_string_append_printf(place, "%s%s %s", place->len ? ", " : "", word, names);
}

static void add_warning(WlDecision *decision, const char *text)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    for (guint i = 0; i < decision->candidates->len; i++) {
        gboolean has_it = FALSE;
        for (guint j = 0; j < decision->mix->len; j++) {
            if (!g_ptr_array_find_with_equal_func(warnings_of(decision, i, j), text, g_str_equal,
                                                  NULL))
                continue;
            has_it = TRUE;
            char *workload = wl_decision_workload(decision, j)->label;
            if (!g_ptr_array_find(workloads, workload, NULL))
                g_ptr_array_add(workloads, workload);
        }
        if (has_it)
            g_ptr_array_add(candidates, wl_decision_candidate(decision, i)->label);
    }
    g_autoptr(GString) place = g_string_new(NULL);
    add_place(place, "for", workloads, decision->mix->len);
    add_place(place, "on", candidates, decision->candidates->len);
    if (place->len)
        wl_warn(decision->warnings, "%s (%s)", text, place->str);
    else
        wl_warn(decision->warnings, "%s", text);
}

void wl_decision_gather_warnings(WlDecision *decision)
{
    g_autoptr(GPtrArray) texts = wl_warnings_new();
    for (guint i = 0; i < decision->candidates->len; i++)
        for (guint j = 0; j < decision->mix->len; j++)
            wl_warnings_add_all(texts, warnings_of(decision, i, j));
    g_ptr_array_set_size(decision->warnings, (gint)decision->own_warnings);
    for (guint i = 0; i < texts->len; i++)
        if (!g_ptr_array_find_with_equal_func(decision->warnings, texts->pdata[i], g_str_equal,
                                              NULL))
            add_warning(decision, texts->pdata[i]);
}
