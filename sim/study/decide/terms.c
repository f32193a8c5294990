#include "study/decide/terms.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"

#define MOST_DOLLARS 1e13

static const char *const GOALS[] = {"time", "price", "throughput", "cost", NULL};

const char *wl_goal_name(WlGoal goal)
{
    return GOALS[goal];
}

gboolean wl_request_decides(const WlRequest *request)
{
    for (WlOption option = WL_FIRST_DECISION_OPTION; option < WL_OPTIONS; option++)
        if (wl_request_first(request, option))
            return TRUE;
    return FALSE;
}

gboolean wl_dollars_parse(const char *text, double *usd, GError **error)
{
    /* A comma must set off three digits, so that a decimal comma is never misread. */
    static const char shape[] =
        "^\\s*\\$?(\\d+|[1-9]\\d{0,2}(,\\d{3})+)(\\.\\d+)?(e\\+?\\d+)? ?[kKM]?\\s*\\z";
    g_autoptr(GString) digits = g_string_new(text);
    g_string_replace(digits, ",", "", 0);
    g_string_replace(digits, "$", "", 0);
    char *end = NULL;
    *usd = g_ascii_strtod(digits->str, &end);
    *usd *= strchr(end, 'M') ? 1e6 : strpbrk(end, "kK") ? 1e3 : 1;
    return (g_regex_match_simple(shape, text, G_REGEX_RAW, 0) && *usd <= MOST_DOLLARS) ||
           wl_refuse(error, "\"%.40s\" is not a sum of US dollars; write 250000, 250k or 1.2M",
                     text);
}

static gboolean blame(const WlConfig *value, GError **error)
{
    return value->file ? wl_blame(error, "%s: %s: ", value->origin, value->name)
                       : wl_blame(error, "%s: ", value->origin);
}

gboolean wl_terms_read_number(const WlConfig *value, double low, double high, double *number,
                              GError **error)
{
    if (!value)
        return TRUE;
    const char *text = value->text ? value->text : "";
    gboolean is_percentage = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strstrip(g_strndup(text, strlen(text) - (is_percentage ? 1 : 0)));
    if (!wl_quantity_parse(digits, WL_QUANTITY_NUMBER, number, error))
        return blame(value, error);
    *number /= is_percentage ? 100 : 1;
    if (*number >= low && *number <= high)
        return TRUE;
    double scale = high <= 1 ? 100 : 1;
    const char *unit = high <= 1 ? "%" : "";
    wl_error_set(error, WL_ERROR_INPUT, "%.40s is out of range; give %g%s to %g%s", text,
                 low * scale, unit, high * scale, unit);
    return blame(value, error);
}

static gboolean read_numbers(const WlRequest *request, WlTerms *terms, GError **error)
{
    const struct {
        WlOption option;
        double low, high, *number;
    } numbers[] = {
        {WL_OPTION_MARGIN, 0, 0.5, &terms->margin},
        {WL_OPTION_LIFETIME, 0.01, 100, &terms->lifetime},
        {WL_OPTION_ELECTRICITY, 0, 10, &terms->electricity},
        {WL_OPTION_UTILISATION, 0.001, 1, &terms->utilisation},
        {WL_OPTION_REPEAT, 1e-6, 1e15, &terms->repeat},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!wl_terms_read_number(wl_request_first(request, numbers[i].option), numbers[i].low,
                                  numbers[i].high, numbers[i].number, error))
            return FALSE;
    return TRUE;
}

static gboolean read_limits(const WlRequest *request, WlTerms *terms, GError **error)
{
    const WlConfig *budget = wl_request_first(request, WL_OPTION_BUDGET);
    const WlConfig *deadline = wl_request_first(request, WL_OPTION_DEADLINE);
    if (budget && !wl_dollars_parse(budget->text, &terms->budget, error))
        return blame(budget, error);
    if (deadline && !wl_quantity_parse(deadline->text, WL_QUANTITY_TIME, &terms->deadline, error))
        return blame(deadline, error);
    return TRUE;
}

static gboolean read_words(const WlRequest *request, WlTerms *terms, GError **error)
{
    static const char *const meanings[] = {"runs", "time", NULL};
    const WlConfig *goal = wl_request_first(request, WL_OPTION_GOAL);
    const WlConfig *weights = wl_request_first(request, WL_OPTION_WEIGHTS);
    int chosen = !isnan(terms->deadline)                    ? WL_GOAL_PRICE
                 : isnan(terms->budget) && terms->has_costs ? WL_GOAL_COST
                                                            : WL_GOAL_TIME;
    if (goal && !wl_choose(goal->text, GOALS, "goal", &chosen, error))
        return blame(goal, error);
    terms->goal = (WlGoal)chosen;
    terms->is_goal_given = goal != NULL;
    if (weights && !wl_choose(weights->text, meanings, "value", &terms->weights_are_shares, error))
        return blame(weights, error);
    return TRUE;
}

gboolean wl_terms_read(const WlRequest *request, gboolean has_quote, WlTerms *terms, GError **error)
{
    static const WlOption about_money[] = {
        WL_OPTION_COST,  WL_OPTION_BUDGET,   WL_OPTION_DEADLINE,    WL_OPTION_GOAL,
        WL_OPTION_QUOTE, WL_OPTION_LIFETIME, WL_OPTION_ELECTRICITY, WL_OPTION_UTILISATION};
    *terms = (WlTerms){
        .has_costs = has_quote,
        .has_sensitivity = wl_request_first(request, WL_OPTION_SENSITIVITY) != NULL,
        .budget = (double)NAN,
        .deadline = (double)NAN,
        .margin = 0.01,
        .lifetime = 5,
        .electricity = 0.15,
        .utilisation = 0.8,
        .repeat = 1,
    };
    for (gsize i = 0; i < G_N_ELEMENTS(about_money); i++)
        terms->has_costs |= wl_request_first(request, about_money[i]) != NULL;
    return read_numbers(request, terms, error) && read_limits(request, terms, error) &&
           read_words(request, terms, error);
}
