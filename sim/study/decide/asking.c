#include "study/decide/asking.h"

#include "base/error.h"

gboolean wl_scenario_decides(const WlScenario *scenario, const WlRequest *given)
{
    return scenario->is_decision || wl_request_decides(scenario->options) ||
           wl_request_decides(scenario->overrides) || wl_request_decides(given);
}

static gboolean check_keys(const WlConfig *root, GError **error)
{
    static const char *const of_stories[] = {"parts",    "cases",        "columns", "plot", "ratio",
                                             "measured", "side_by_side", "lesson",  NULL};
    for (const char *const *key = of_stories; *key; key++) {
        const WlConfig *member = wl_config_member(root, *key);
        if (member)
            return wl_refuse(error,
                             "%s: %s is for a story of several studies, and a decision is one; "
                             "list its machines in offers and its workloads in mix",
                             member->origin, *key);
    }
    return TRUE;
}

WlDecision *wl_scenario_decision(const WlScenario *scenario, const WlRequest *given, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    wl_request_overlay(request, scenario->options);
    wl_request_overlay(request, scenario->overrides);
    wl_request_overlay(request, given);
    if (!check_keys(scenario->root, error) ||
        !wl_request_refuse_if_given(request, WL_OPTION_PART,
                                    "chooses parts, and a decision has none", error))
        return NULL;
    WlDecision *decision = wl_decision_new(request, scenario->root, error);
    for (WlOption option = 0; decision && option < WL_OPTIONS; option++)
        decision->is_changed |=
            option != WL_OPTION_SENSITIVITY &&
            (wl_request_first(given, option) || wl_request_first(scenario->overrides, option));
    return decision;
}
