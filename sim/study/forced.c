#include "study/forced.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "study/axes.h"
#include "study/seating.h"

/* Every name of those collectives' algorithms, once, with the flat ones first and the added
 * ones last. */
static GPtrArray *list_names(guint32 collectives, const GPtrArray *added)
{
    GPtrArray *names = g_ptr_array_new();
    for (int is_node_aware = FALSE; is_node_aware <= TRUE; is_node_aware++) {
        for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++) {
            WlChoice choice;
            for (guint i = 0;
                 (collectives >> collective & 1) && wl_choice_at(collective, i, &choice); i++) {
                const char *name = g_intern_string(wl_choice_name(&choice));
                if (wl_choice_is_node_aware(&choice) == is_node_aware &&
                    !g_ptr_array_find(names, name, NULL))
                    g_ptr_array_add(names, (char *)name);
            }
        }
    }
    for (guint i = 0; added && i < added->len; i++) {
        const WlAlgorithm *algorithm = added->pdata[i];
        const char *name = g_intern_string(algorithm->name);
        if ((collectives >> algorithm->collective & 1) && !g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

/* FALSE for an added algorithm. */
static gboolean parse_any(const char *algorithm, WlChoice *choice)
{
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        if (wl_choice_parse(collective, algorithm, choice, NULL))
            return TRUE;
    return FALSE;
}

/* The choice as results give it. Its settings must suit every collective that has its name. */
static const char *read_choice(const char *text, const GPtrArray *names, guint32 collectives,
                               GError **error)
{
    g_autofree char *clean = g_strstrip(wl_choice_respell(text, collectives));
    g_autofree char *word = g_strndup(clean, strcspn(clean, " \t"));
    int index = 0;
    if (!wl_choose_row(word, names->pdata, names->len, sizeof(char *),
                       "algorithm for this workload", &index, error))
        return NULL;
    const char *name = names->pdata[index];
    WlChoice choice;
    if (clean[strlen(word)] && !parse_any(name, &choice)) {
        wl_error_set(error, WL_ERROR_INPUT, "the added algorithm %s takes no settings", name);
        return NULL;
    }
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++) {
        if ((collectives >> collective & 1) && wl_choice_parse(collective, name, &choice, NULL) &&
            !wl_choice_parse(collective, clean, &choice, error))
            return NULL;
    }
    g_autofree char *whole = g_strconcat(name, clean + strlen(word), NULL);
    return g_intern_string(whole);
}

gboolean wl_axes_choose_algorithms(WlAxes *axes, const WlRequest *request, guint32 collectives,
                                   GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_ALGORITHM];
    if (!values->len)
        g_ptr_array_add(axes->algorithms, NULL);
    if (!collectives || !values->len)
        return wl_request_refuse_if_given(request, WL_OPTION_ALGORITHM,
                                          "is for collectives, and this workload calls none",
                                          error);
    g_autoptr(GPtrArray) names = list_names(collectives, request->lent.algorithms);
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        if (g_ascii_strcasecmp(value->text, "all") == 0) {
            g_ptr_array_extend(axes->algorithms, names, NULL, NULL);
            continue;
        }
        const char *choice = read_choice(value->text, names, collectives, error);
        if (!choice)
            return wl_blame(error, "%s: ", value->origin);
        g_ptr_array_add(axes->algorithms, (char *)choice);
    }
    return TRUE;
}

/* Whether the user wrote the algorithm out, and did not only ask for all. */
static gboolean is_named(const WlStudy *study, const char *algorithm)
{
    const GPtrArray *values = study->request->values[WL_OPTION_ALGORITHM];
    gboolean asks_for_all = FALSE;
    for (guint i = 0; i < values->len; i++) {
        const char *text = ((WlConfig *)values->pdata[i])->text;
        if (g_ascii_strcasecmp(text, algorithm) == 0)
            return TRUE;
        asks_for_all |= g_ascii_strcasecmp(text, "all") == 0;
    }
    return !asks_for_all || strchr(algorithm, '=');
}

static gboolean some_run_shares_nodes(const WlStudy *study)
{
    const WlCase *first = &g_array_index(study->cases, WlCase, 0);
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    for (const WlCase *one = first; one < first + study->cases->len; one++) {
        if (!one->run.system || one->run.algorithm != first->run.algorithm ||
            one->run.bytes != first->run.bytes)
            continue;
        g_autoptr(GPtrArray) placements = wl_run_place(&one->run, told_later, NULL);
        if (placements && ((WlPlacement *)placements->pdata[one->run.trace_index])->ppn > 1)
            return TRUE;
    }
    return FALSE;
}

gboolean wl_study_settle_algorithms(WlStudy *study, GError **error)
{
    if (!study->request->values[WL_OPTION_ALGORITHM]->len)
        return TRUE;
    gboolean shares_nodes = some_run_shares_nodes(study);
    guint kept = 0;
    for (guint i = 0; i < study->cases->len; i++) {
        WlCase one = g_array_index(study->cases, WlCase, i);
        const WlSystem *system = one.run.system;
        WlChoice choice;
        gboolean is_ours = parse_any(one.run.algorithm, &choice);
        gboolean uses_switches = is_ours && wl_choice_uses_switches(&choice);
        gboolean applies = uses_switches
                               ? system && system->fabric.switches.reduces
                               : !is_ours || shares_nodes || !wl_choice_is_node_aware(&choice);
        if (!applies && !is_named(study, one.run.algorithm))
            continue;
        if (!applies && uses_switches && !wl_run_check(&one.run, error))
            return wl_blame(error, "on %s: ", one.system_name);
        g_array_index(study->cases, WlCase, kept++) = one;
    }
    /* No case has a result yet, so those cut off own nothing. */
    g_array_set_size(study->cases, kept);
    return TRUE;
}

/* The first use of an algorithm in the run whose rule holds these words, or NULL. */
static const WlUse *find_use(const WlCase *one, const char *words)
{
    const GArray *uses = one->result ? one->result->uses : NULL;
    for (guint i = 0; uses && i < uses->len; i++) {
        const WlUse *use = &g_array_index(uses, WlUse, i);
        if (use->kind == WL_USE_ALGORITHM && strstr(use->rule, words))
            return use;
    }
    return NULL;
}

static gboolean adjusts(const WlLibrary *mpi, guint which)
{
    return (gboolean[]){mpi->segment > 0, mpi->radix > 0, mpi->leaders > 0,
                        !mpi->node_aware}[which];
}

static void warn_if_idle(WlStudy *study, guint which, const char *key, const char *lack)
{
    const WlConfig *given = NULL;
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        const WlSystem *system = one->run.system;
        if (find_use(one, key))
            return;
        /* A variable such as I_MPI_CBWR sets several things, and may do its work by another. */
        const WlConfig *value =
            system && adjusts(&system->mpi, which) && wl_settings_is_users(system->settings, key)
                ? wl_settings_value(system->settings, key)
                : NULL;
        if (value && (value->file || g_str_has_prefix(value->origin, "--")))
            given = value;
    }
    if (given)
        wl_warn(study->warnings, "%s: %s has no effect, as no algorithm that ran %s", given->origin,
                key, lack);
}

void wl_study_warn_of_idle_adjustments(WlStudy *study)
{
    warn_if_idle(study, 0, "mpi.segment", "has segments");
    warn_if_idle(study, 1, "mpi.radix", "has a radix");
    warn_if_idle(study, 2, "mpi.leaders", "has leaders");
    warn_if_idle(study, 3, "mpi.node_aware", "would be node-aware");
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        const WlUse *use = find_use(one, WL_RULE_GAVE_WAY);
        if (use && strcmp(use->origin, WL_FORCING_ORIGIN) == 0 &&
            is_named(study, one->run.algorithm))
            wl_warn(study->warnings, "%s %s cannot serve some calls of %s, so %s ran in its place",
                    WL_FORCING_ORIGIN, one->run.algorithm, use->subject, use->name);
        use = find_use(one, WL_RULE_ONLY_BLOCKING);
        if (use)
            wl_warn(study->warnings,
                    "the algorithm set for %s is only for blocking calls, as with Open MPI's "
                    "coll_tuned, so %s ran the nonblocking ones; --algorithm forces both",
                    use->subject, use->name);
        use = find_use(one, WL_RULE_NONE_APPLIES);
        if (use)
            wl_warn(study->warnings,
                    "mpi.collectives.%s leaves some calls without an algorithm, so the default "
                    "rules chose for them; end it with a rule that has no \"if\"",
                    use->subject);
    }
}
