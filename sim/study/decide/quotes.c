/* Vendors' totals, in place of the sums of parts. An offer's own quote gives way to one from
 * outside it that has its label or its option's, and to no other. Any other quote of a file gives
 * way to one for the same machine from the command line, or from a file over it. */
#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/decide/stages.h"

typedef struct {
    WlConfig *value;
    const WlEntry *offer; /* that holds it, or NULL */
    const char *name;     /* NULL if it names nothing */
} Quote;

static gboolean has_label(const WlCandidate *candidate, const char *name)
{
    return name &&
           (g_strcmp0(name, candidate->offer->label) == 0 || strcmp(name, candidate->label) == 0);
}

static gboolean is_for(const Quote *quote, const WlCandidate *candidate)
{
    const char *system = wl_task_case(wl_candidate_task(candidate, 0), 0)->system_name;
    return (!quote->offer || quote->offer == candidate->offer) &&
           (!quote->name || has_label(candidate, quote->name) || strcmp(quote->name, system) == 0);
}

static gboolean has_own_quote(const WlCandidate *candidate)
{
    return g_ptr_array_find(candidate->offer->options->values[WL_OPTION_QUOTE], candidate->quote,
                            NULL);
}

static gboolean apply(WlDecision *decision, const WlRequest *request, const Quote *quote,
                      double usd, GError **error)
{
    const WlCandidate *first = NULL;
    gboolean is_known = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        if (!is_for(quote, candidate))
            continue;
        is_known = TRUE;
        if (candidate->quote && (quote->offer || !has_own_quote(candidate))) {
            if (!wl_request_same_source(candidate->quote, quote->value))
                continue;
            return wl_refuse(error, "\"%s\" has two quotes; keep one", candidate->label);
        }
        if (candidate->quote && !has_label(candidate, quote->name)) {
            if (!wl_request_same_source(candidate->quote, quote->value))
                wl_warn(decision->warnings,
                        "%s: \"%s\" keeps its own quote, in spite of a %s without its label",
                        candidate->quote->origin, candidate->offer->label, quote->value->origin);
            continue;
        }
        if (first && !wl_bills_match(&first->bill, &candidate->bill))
            return wl_refuse(error,
                             "a quote is the total of one machine, and \"%s\" and \"%s\" are two; "
                             "write a quote for each, as in \"%s=250k\", or price their parts",
                             first->label, candidate->label, first->label);
        first = first ? first : candidate;
        g_clear_pointer(&candidate->quote, wl_config_unref);
        candidate->quote = wl_config_ref(quote->value);
        candidate->price = usd;
    }
    const WlConfig *systems = wl_request_first(request, WL_OPTION_ON);
    if (!is_known && quote->value->file && systems &&
        !wl_request_same_source(systems, quote->value)) {
        wl_warn(decision->warnings, "%s: the quote \"%.80s\" is for no option that %s leaves",
                quote->value->origin, quote->value->text, systems->origin);
        return TRUE;
    }
    return is_known || wl_refuse(error,
                                 "\"%.80s\" names no option; write one as in \"%s=250k\", and give "
                                 "each quote by itself",
                                 quote->value->text, wl_decision_candidate(decision, 0)->label);
}

static gboolean apply_all(WlDecision *decision, const WlRequest *request, const WlEntry *offer,
                          GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_QUOTE];
    /* The last come from the topmost source, which prevails. */
    for (guint i = values->len; i-- > 0;) {
        WlConfig *value = values->pdata[i];
        const char *equals = strrchr(value->text, '=');
        g_autofree char *name =
            equals ? g_strstrip(g_strndup(value->text, (gsize)(equals - value->text))) : NULL;
        double usd = 0;
        if (!wl_dollars_parse(equals ? equals + 1 : value->text, &usd, error) ||
            !apply(decision, request, &(Quote){value, offer, name}, usd, error))
            return wl_blame(error, "%s: ", value->origin);
    }
    return TRUE;
}

/* Such a gap is more likely a slip of a unit, or one node's price, than a bargain. */
static void warn_if_odd(WlDecision *decision, const WlCandidate *candidate)
{
    enum { ODD = 10 };
    double parts = candidate->bill.usd;
    if (parts > 0 && (candidate->price < parts / ODD || candidate->price > parts * ODD))
        wl_warn(decision->warnings,
                "\"%s\" is quoted at %.0f USD, and its parts add up to %.0f USD; a quote is the "
                "price of the whole machine",
                candidate->label, candidate->price, parts);
}

static gboolean changes_machine(const WlCandidate *candidate, WlOption option,
                                const WlConfig *value)
{
    switch (option) {
    case WL_OPTION_ON:
        return !g_str_has_prefix(candidate->quote->text, value->text);
    case WL_OPTION_PPN:
        return !wl_request_first(candidate->request, WL_OPTION_NODES) &&
               wl_candidate_task(candidate, 0)->source.trace;
    case WL_OPTION_SET:
        return g_str_has_prefix(value->text, "node.") || g_str_has_prefix(value->text, "fabric.");
    default:
        return option == WL_OPTION_NODES;
    }
}

/* A file's quote is for the machine that the file describes. */
static void warn_if_outdated(WlDecision *decision, const WlCandidate *candidate,
                             const WlConfig *file)
{
    if (!file || !candidate->quote || !candidate->quote->file)
        return;
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        const GPtrArray *values = candidate->request->values[option];
        for (guint i = 0; i < values->len; i++) {
            const WlConfig *value = values->pdata[i];
            if (wl_request_same_source(value, file) ||
                wl_request_same_source(value, candidate->quote) ||
                !changes_machine(candidate, option, value))
                continue;
            wl_warn(decision->warnings,
                    "%s: \"%s\" keeps this quote, which may not cover %s %s; --quote gives another",
                    candidate->quote->origin, candidate->label, wl_option_info(option)->name,
                    value->text);
            return;
        }
    }
}

gboolean wl_decision_apply_quotes(WlDecision *decision, const WlRequest *request,
                                  const WlConfig *file, GError **error)
{
    for (guint i = 0; i < decision->offers->len; i++) {
        const WlEntry *offer = &g_array_index(decision->offers, WlEntry, i);
        if (!apply_all(decision, offer->options, offer, error))
            return FALSE;
    }
    if (!apply_all(decision, request, NULL, error))
        return FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        warn_if_odd(decision, wl_decision_candidate(decision, i));
        warn_if_outdated(decision, wl_decision_candidate(decision, i), file);
    }
    return TRUE;
}
