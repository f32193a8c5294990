/* Lists a decision's candidates: each offer at every combination of its listed options. */
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "study/axes.h"
#include "study/changes.h"
#include "study/decide/stages.h"

/* In the order of a study's rows. WL_OPTION_VARY stands for all the sweeps together, and
 * WL_OPTION_RECORDINGS for the choice of one. */
static const WlOption AXES[] = {
    WL_OPTION_ON,        WL_OPTION_MPI,   WL_OPTION_PROGRESS, WL_OPTION_MEMORY,     WL_OPTION_PATH,
    WL_OPTION_VARY,      WL_OPTION_NODES, WL_OPTION_PPN,      WL_OPTION_PLACEMENT,  WL_OPTION_MODEL,
    WL_OPTION_ALGORITHM, WL_OPTION_LOAD,  WL_OPTION_SIZES,    WL_OPTION_RECORDINGS,
};

typedef struct {
    WlDecision *decision;
    const WlEntry *offer;
    WlRequest *request;
    const WlChanges *changes;
} Lister;

/* Puts the sizes that doubling ranges stand for in their place. */
static gboolean spell_out_sizes(WlRequest *request, GError **error)
{
    GPtrArray *values = request->values[WL_OPTION_SIZES];
    g_autoptr(WlRequest) alone = wl_request_new();
    for (guint i = 0; i < values->len; i++)
        g_ptr_array_add(alone->values[WL_OPTION_SIZES], wl_config_ref(values->pdata[i]));
    const WlConfig *source = wl_request_first(alone, WL_OPTION_SIZES);
    g_autoptr(WlAxes) axes =
        wl_request_add(alone, WL_OPTION_ON, "any", error) ? wl_axes_new(alone, error) : NULL;
    g_ptr_array_set_size(values, 0);
    for (guint i = 0; source && axes && i < axes->sizes->len; i++) {
        g_autofree char *text =
            wl_quantity_format((double)g_array_index(axes->sizes, WlBytes, i), WL_QUANTITY_BYTES);
        g_ptr_array_add(values, wl_request_derive(source, source->name, text));
    }
    return axes != NULL;
}

static double count_values(const Lister *lister, WlOption axis)
{
    const WlRequest *request = lister->request;
    if (axis == WL_OPTION_VARY)
        return wl_changes_count(lister->changes);
    if (axis == WL_OPTION_RECORDINGS)
        return wl_request_first(request, WL_OPTION_NODES) ? 1 : request->values[axis]->len + 1;
    return MAX(request->values[axis]->len, 1);
}

gboolean wl_key_changes_the_job(const char *key)
{
    return g_str_has_prefix(key, "pattern.") || g_str_has_prefix(key, "load.") ||
           g_str_has_prefix(key, "bench.");
}

/* A value that makes the candidates' jobs differ, or NULL. */
static const WlConfig *find_other_job(const Lister *lister)
{
    static const WlOption options[] = {WL_OPTION_SIZES, WL_OPTION_LOAD, WL_OPTION_MODEL};
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (lister->request->values[options[i]]->len > 1)
            return wl_request_first(lister->request, options[i]);
    for (guint i = 0; i < lister->changes->sweeps->len; i++) {
        const GPtrArray *sweep = lister->changes->sweeps->pdata[i];
        if (sweep->len > 1 && wl_key_changes_the_job(((WlConfig *)sweep->pdata[0])->name))
            return sweep->pdata[0];
    }
    return NULL;
}

static void add_word(GString *label, const char *before, const char *word, const char *after)
{
    g_string_append_printf(label, "%s%s%s%s", label->len ? ", " : "", before, word, after);
}

static void pick_settings(const Lister *lister, guint index, WlCandidate *candidate, GString *label)
{
    candidate->varied = wl_changes_pick(lister->changes, index);
    for (guint i = 0; i < candidate->varied->len; i++) {
        const WlConfig *value = candidate->varied->pdata[i];
        g_autofree char *assignment = g_strconcat(value->name, "=", value->text, NULL);
        g_ptr_array_add(candidate->request->values[WL_OPTION_SET],
                        wl_request_derive(value, "set", assignment));
        add_word(label, "", assignment, "");
    }
    g_ptr_array_set_size(candidate->request->values[WL_OPTION_VARY], 0);
}

static void pick_option(const Lister *lister, WlOption axis, guint index, WlCandidate *candidate,
                        GString *label)
{
    const GPtrArray *values = lister->request->values[axis];
    gboolean names_it = axis == WL_OPTION_ON && !lister->offer->label;
    if (values->len < (names_it ? 1 : 2))
        return;
    WlConfig *value = values->pdata[index];
    g_ptr_array_set_size(candidate->request->values[axis], 0);
    g_ptr_array_add(candidate->request->values[axis], wl_config_ref(value));
    gboolean is_named =
        axis == WL_OPTION_ON || axis == WL_OPTION_ALGORITHM || axis == WL_OPTION_MPI;
    gboolean is_one_node = axis == WL_OPTION_NODES && strcmp(value->text, "1") == 0;
    g_autofree char *unit = g_strconcat(" ", is_one_node ? "node" : value->name, NULL);
    if (axis == WL_OPTION_SIZES)
        add_word(label, "size ", value->text, "");
    else
        add_word(label, "", value->text, is_named ? "" : unit);
}

static void pick_recording(const Lister *lister, guint index, WlCandidate *candidate,
                           GString *label)
{
    const WlRequest *request = lister->request;
    if (count_values(lister, WL_OPTION_RECORDINGS) == 1)
        return;
    const WlConfig *path = index ? request->values[WL_OPTION_RECORDINGS]->pdata[index - 1]
                                 : wl_request_first(request, WL_OPTION_REPLAY);
    candidate->recording = index;
    add_word(label, "", path ? path->text : "", "");
}

static void add_candidate(const Lister *lister, guint number, guint count)
{
    WlCandidate candidate = {.offer = lister->offer, .request = wl_request_new()};
    wl_request_overlay(candidate.request, lister->request);
    GString *label = g_string_new(lister->offer->label);
    for (const WlOption *axis = AXES; axis < AXES + G_N_ELEMENTS(AXES); axis++) {
        count /= (guint)count_values(lister, *axis);
        guint index = number / count;
        number %= count;
        if (*axis == WL_OPTION_VARY)
            pick_settings(lister, index, &candidate, label);
        else if (*axis == WL_OPTION_RECORDINGS)
            pick_recording(lister, index, &candidate, label);
        else
            pick_option(lister, *axis, index, &candidate, label);
    }
    if (!label->len)
        g_string_append(label, "loggops");
    candidate.label = g_string_free(label, FALSE);
    g_array_append_val(lister->decision->candidates, candidate);
}

static double count_seeds(const WlRequest *request)
{
    return MAX(request->values[WL_OPTION_SEED]->len, 1);
}

static gboolean list_offer(WlDecision *decision, const WlEntry *offer, const WlRequest *base,
                           GError **error)
{
    g_autoptr(WlRequest) request = wl_entry_apply(offer, base);
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    if (!changes || !spell_out_sizes(request, error))
        return FALSE;
    Lister lister = {decision, offer, request, changes};
    const WlConfig *other_job = find_other_job(&lister);
    if (other_job && decision->terms.has_costs)
        return wl_refuse(error,
                         "%s: each value of %s is another job, and a purchase is judged by one; "
                         "give one value, or weigh them in a scenario's mix",
                         other_job->origin, other_job->name);
    decision->is_one_job &= !other_job;
    double count = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(AXES); i++)
        count *= count_values(&lister, AXES[i]);
    if (count + decision->candidates->len > WL_CANDIDATES_LIMIT)
        return wl_refuse(error, "there are %.0f options to weigh, and the limit is %d; list fewer",
                         count + decision->candidates->len, WL_CANDIDATES_LIMIT);
    double runs = (count + decision->candidates->len) * decision->mix->len * count_seeds(request);
    if (runs > WL_RUNS_LIMIT)
        return wl_refuse(error, "the study has %.0f runs, and the limit is %d; sweep fewer values",
                         runs, WL_RUNS_LIMIT);
    for (guint number = 0; number < (guint)count; number++)
        add_candidate(&lister, number, (guint)count);
    return TRUE;
}

gboolean wl_decision_list_candidates(WlDecision *decision, const WlRequest *request, GError **error)
{
    decision->is_one_job = TRUE;
    for (guint i = 0; i < decision->offers->len; i++)
        if (!list_offer(decision, &g_array_index(decision->offers, WlEntry, i), request, error))
            return FALSE;
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < decision->candidates->len; i++)
        if (!g_hash_table_add(labels, wl_decision_candidate(decision, i)->label))
            return wl_refuse(error, "the option \"%.80s\" is listed twice; keep one",
                             wl_decision_candidate(decision, i)->label);
    return TRUE;
}
