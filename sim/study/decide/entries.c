/* Reads a scenario's mix and its offers: lists of groups, each with a label and options. */
#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/decide/stages.h"
#include "study/scenario/values.h"

WlRequest *wl_entry_apply(const WlEntry *entry, const WlRequest *request)
{
    WlRequest *copy = wl_request_new();
    wl_request_overlay(copy, request);
    wl_request_overlay(copy, entry->options);
    return copy;
}

static gboolean describes_the_job(WlOption option)
{
    return option == WL_OPTION_BENCH || option == WL_OPTION_REPLAY || option == WL_OPTION_WINDOW ||
           option == WL_OPTION_SIZES || option == WL_OPTION_RECORDINGS || option == WL_OPTION_FIT ||
           option == WL_OPTION_SIZED_FOR;
}

static gboolean may_hold(gboolean is_mix, WlOption option)
{
    if (describes_the_job(option))
        return is_mix;
    if (option == WL_OPTION_ON || option == WL_OPTION_LOGGOPS || option == WL_OPTION_VARY ||
        option == WL_OPTION_QUOTE)
        return !is_mix;
    return option != WL_OPTION_SEED && option < WL_FIRST_DECISION_OPTION;
}

static gboolean check_options(const WlEntry *entry, gboolean is_mix, GError **error)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        const WlConfig *given = wl_request_first(entry->options, option);
        if (given && !may_hold(is_mix, option))
            return wl_refuse(error, "%s: %s is not for %s; move it to the top of the file",
                             given->origin, given->name,
                             is_mix ? "one workload of a mix" : "one offer");
    }
    return TRUE;
}

static gboolean is_swept(const WlRequest *request, WlOption option)
{
    return option == WL_OPTION_VARY
               ? request->values[option]->len > 0
               : wl_option_info(option)->shape == WL_TAKES_LIST && request->values[option]->len > 1;
}

/* An entry that picks one value of a list hides the rest. */
static gboolean is_hidden(const WlRequest *request, const WlEntry *entry, WlOption option)
{
    return wl_request_is_replaced(request, entry->options, option) ||
           (wl_option_info(option)->shape == WL_TAKES_LIST &&
            wl_request_first(entry->options, option) &&
            wl_request_is_changed(entry->options, request, option));
}

/* Of options from the command line, or from a file over this one, that give way to the entry's. */
static void warn_of_overruled(const WlEntry *entry, const WlConfig *group, gboolean is_mix,
                              const WlRequest *request, GPtrArray *warnings)
{
    g_autoptr(WlRequest) typed = wl_request_new();
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        const GPtrArray *values = request->values[option];
        for (guint i = 0; i < values->len; i++)
            if (!wl_request_same_source(values->pdata[i], group))
                g_ptr_array_add(typed->values[option], wl_config_ref(values->pdata[i]));
        if ((is_mix && option == WL_OPTION_NODES) || !is_hidden(typed, entry, option))
            continue;
        const WlConfig *own = wl_request_first(entry->options, option);
        wl_warn(warnings, "%s: \"%s\" keeps its own %s, in spite of %s",
                own ? own->origin : group->origin, entry->label, own ? own->name : "settings",
                wl_request_first(typed, option)->origin);
    }
}

/* A workload that hides an offer's option, or a list at the top of the file, takes away what sets
 * the candidates apart. But it may use fewer nodes, and leave an offer's accelerators idle. */
static void warn_of_hidden(WlDecision *decision, const WlEntry *workload, const WlRequest *request,
                           const WlConfig *mix)
{
    for (WlOption option = 0; option < WL_FIRST_DECISION_OPTION; option++) {
        const WlConfig *top = wl_request_first(request, option);
        if (option == WL_OPTION_NODES)
            continue;
        if (is_swept(request, option) && mix && wl_request_same_source(top, mix) &&
            is_hidden(request, workload, option))
            wl_warn(decision->warnings, "%s: \"%s\" keeps its own value, in spite of this %s",
                    top->origin, workload->label, top->name);
        for (guint i = 0; i < decision->offers->len; i++) {
            const WlEntry *offer = &g_array_index(decision->offers, WlEntry, i);
            gboolean is_seating = option == WL_OPTION_PPN || option == WL_OPTION_MEMORY;
            if ((!is_seating || is_swept(offer->options, option)) &&
                is_hidden(offer->options, workload, option))
                wl_warn(decision->warnings,
                        "the workload \"%s\" and the offer \"%s\" set the same key, and the "
                        "workload's value replaces the offer's %s",
                        workload->label, offer->label, wl_option_info(option)->name);
        }
    }
}

/* An entry without a label is known by its workload, or by its system. */
static gboolean name_entry(WlEntry *entry, const WlConfig *group, gboolean is_mix,
                           const WlRequest *request, GError **error)
{
    const char *label = NULL;
    if (group && !wl_group_read_text(group, "label", &label, error))
        return FALSE;
    g_autoptr(WlRequest) whole = wl_entry_apply(entry, request);
    const WlConfig *bench = wl_request_first(whole, WL_OPTION_BENCH);
    const WlConfig *replay = wl_request_first(whole, WL_OPTION_REPLAY);
    const char *origin = group ? group->origin : "the study";
    if (is_mix && !bench == !replay)
        return wl_refuse(error,
                         "%s: name one workload; write either bench = \"NAME\"; or replay = "
                         "\"TRACE\";",
                         origin);
    if (label && *label)
        entry->label = g_strdup(label);
    else if (is_mix)
        entry->label = g_path_get_basename(bench ? bench->text : replay->text);
    return entry->label || !group ||
           wl_refuse(error, "%s: an offer has no label; add label = \"...\";", origin);
}

static gboolean read_entry(GArray *entries, const WlConfig *group, gboolean is_mix,
                           const WlRequest *request, GPtrArray *warnings, GError **error)
{
    const char *const keys[] = {"label", is_mix ? "weight" : NULL, NULL};
    g_array_set_size(entries, entries->len + 1);
    WlEntry *entry = &g_array_index(entries, WlEntry, entries->len - 1);
    *entry = (WlEntry){.options = wl_request_new(), .weight = 1};
    if (!group)
        return name_entry(entry, NULL, is_mix, request, error);
    if (!wl_request_read(entry->options, group, keys, error) ||
        !name_entry(entry, group, is_mix, request, error) || !check_options(entry, is_mix, error) ||
        !wl_terms_read_number(wl_config_member(group, "weight"), 1e-9, 1e15, &entry->weight, error))
        return FALSE;
    warn_of_overruled(entry, group, is_mix, request, warnings);
    for (guint i = 0; i + 1 < entries->len; i++)
        if (strcmp(g_array_index(entries, WlEntry, i).label, entry->label) == 0)
            return wl_refuse(error, "%s: two are labelled \"%.60s\"; give one another label",
                             group->origin, entry->label);
    return TRUE;
}

static gboolean read_entries(GArray *entries, const WlConfig *list, gboolean is_mix,
                             const WlRequest *request, GPtrArray *warnings, GError **error)
{
    if (!wl_items_check(list, WL_CONFIG_GROUP, error))
        return FALSE;
    for (guint i = 0; i < MAX(wl_items_count(list), 1); i++)
        if (!read_entry(entries, list ? wl_items_at(list, i) : NULL, is_mix, request, warnings,
                        error))
            return FALSE;
    return TRUE;
}

gboolean wl_decision_read_entries(WlDecision *decision, const WlRequest *request,
                                  const WlConfig *file, GError **error)
{
    const WlConfig *mix = file ? wl_config_member(file, "mix") : NULL;
    const WlConfig *offers = file ? wl_config_member(file, "offers") : NULL;
    static const char beside[] = "would be lost beside a mix, which names the workloads";
    if (mix ? !wl_request_refuse_if_given(request, WL_OPTION_BENCH, beside, error) ||
                  !wl_request_refuse_if_given(request, WL_OPTION_REPLAY, beside, error)
            : !wl_request_refuse_if_given(request, WL_OPTION_WEIGHTS, "is for a mix", error))
        return FALSE;
    if (!read_entries(decision->mix, mix, TRUE, request, decision->warnings, error) ||
        !read_entries(decision->offers, offers, FALSE, request, decision->warnings, error))
        return FALSE;
    for (guint i = 0; i < decision->mix->len; i++)
        warn_of_hidden(decision, wl_decision_workload(decision, i), request, mix);
    return TRUE;
}
