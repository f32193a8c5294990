/* OMPI_MCA_coll_tuned_*. A rules file comes first, then a forced algorithm, then the fixed rules.
 * Nonblocking collectives belong to another component, and follow none of these. */
#include <string.h>

#include "base/error.h"
#include "study/env/openmpi.h"

#define TUNED "OMPI_MCA_coll_tuned_"
#define SWITCHED_OFF                                                                               \
    "without " TUNED "use_dynamic_rules=1: Open MPI ignores it, and so does this run; set both"

typedef struct {
    WlTranslation *translation;
    int version;
    gboolean is_dynamic;
    const WlConfig *file, *radix_variable;
    gint64 radix;
} Tuned;

static gboolean find_algorithm(const Tuned *tuned, WlCollective collective,
                               const WlConfig *variable, const WlOpenmpiAlgorithm **found,
                               GError **error)
{
    gboolean has_names = tuned->version == 4;
    gint64 number = -1;
    (void)g_ascii_string_to_signed(variable->text, 10, 0, G_MAXINT, &number, NULL);
    if (number == 0 || (has_names && g_ascii_strcasecmp(variable->text, "ignore") == 0))
        return TRUE;
    for (int i = 1; (*found = wl_openmpi_algorithm(tuned->version, collective, i)); i++)
        if (number == i || (has_names && g_ascii_strcasecmp(variable->text, (*found)->name) == 0))
            return TRUE;
    wl_openmpi_refuse_algorithm(tuned->version, collective, variable->text, error);
    return wl_blame(error, "%s: ", variable->origin);
}

/* `forced` may be NULL. */
static gboolean read_parameter(const Tuned *tuned, WlCollective collective, const char *suffix,
                               const WlOpenmpiAlgorithm *forced, guint needs, gint64 *value,
                               GError **error)
{
    const WlConfig *variable = wl_env_take(tuned->translation, TUNED "%s_algorithm_%s",
                                           wl_collective_name(collective), suffix);
    if (!variable || !wl_env_size(variable, variable->text, value, error))
        return !variable;
    *value = MIN(*value, G_MAXINT);
    g_autofree char *reason =
        !tuned->is_dynamic ? g_strdup(SWITCHED_OFF)
        : forced           ? g_strdup_printf("on the algorithm %s", forced->name)
                           : g_strdup_printf("unless " TUNED "%s_algorithm forces an algorithm",
                                             wl_collective_name(collective));
    if (!forced || !(forced->traits & needs))
        wl_env_idle(tuned->translation, variable, reason);
    return TRUE;
}

static gboolean read_parameters(const Tuned *tuned, WlCollective collective,
                                const WlOpenmpiAlgorithm *forced, WlOpenmpiParameters *parameters,
                                GError **error)
{
    gint64 unused = 0;
    gboolean has_window = forced && (forced->traits & WL_TAKES_WINDOW);
    return read_parameter(tuned, collective, "segmentsize", forced, WL_TAKES_SEGMENT,
                          &parameters->segment, error) &&
           read_parameter(tuned, collective, "chain_fanout", forced, WL_TAKES_FANOUT,
                          &parameters->fanout, error) &&
           read_parameter(tuned, collective, "tree_fanout", forced, 0, &unused, error) &&
           (!has_window || read_parameter(tuned, collective, "max_requests", forced,
                                          WL_TAKES_WINDOW, &parameters->window, error));
}

static void append_forced(const Tuned *tuned, const WlConfig *variable,
                          const WlOpenmpiAlgorithm *forced, const WlOpenmpiParameters *parameters,
                          GString *rules)
{
    if (forced->traits & WL_ONLY_TWO_RANKS)
        wl_env_limit(tuned->translation, variable,
                     (WlLimit){1U << forced->collective, G_MAXUINT32, 2, NULL},
                     "works only for two ranks, and Open MPI would abort; choose another");
    g_autofree char *choice = wl_openmpi_choice(forced, parameters);
    g_string_append_printf(rules, "if blocking: %s; ", choice);
}

/* `rules` holds the file's. */
static gboolean translate_collective(const Tuned *tuned, WlCollective collective, GString *rules,
                                     GError **error)
{
    const WlConfig *variable =
        wl_env_take(tuned->translation, TUNED "%s_algorithm", wl_collective_name(collective));
    const WlOpenmpiAlgorithm *forced = NULL;
    if (variable && !find_algorithm(tuned, collective, variable, &forced, error))
        return FALSE;
    if (!tuned->is_dynamic) {
        wl_env_idle(tuned->translation, forced ? variable : NULL, SWITCHED_OFF);
        forced = NULL;
    }
    WlOpenmpiParameters parameters = {.fanout = 4, .radix = tuned->radix};
    if (!read_parameters(tuned, collective, forced, &parameters, error))
        return FALSE;
    const WlConfig *first = rules->len ? tuned->file : variable;
    if (!first || (!rules->len && !forced))
        return TRUE;
    g_autoptr(WlConfig) cause =
        wl_env_join(first, ", then ", forced && first != variable ? variable : NULL);
    if (forced)
        append_forced(tuned, variable, forced, &parameters, rules);
    g_string_truncate(rules, rules->len - strlen("; "));
    return wl_env_override(tuned->translation, cause, collective, rules->str, error);
}

/* Unlike the rest, the radix also holds where the fixed rules choose the k-nomial tree. */
static gboolean change_fixed_radix(const Tuned *tuned, GError **error)
{
    g_autoptr(GRegex) tree = g_regex_new("k-nomial( radix=[0-9]+)?", 0, 0, NULL);
    g_autofree char *wider = g_strdup_printf("k-nomial radix=%d", (int)tuned->radix);
    g_autofree char *rules = g_regex_replace_literal(
        tree, tuned->translation->system.mpi.collectives.rules[WL_BCAST], -1, 0, wider, 0, error);
    return rules && wl_env_set(tuned->translation, tuned->radix_variable, "mpi.collectives.bcast",
                               rules, error);
}

static gboolean translate_rules(const Tuned *tuned, GString *rules[WL_COLLECTIVES], GError **error)
{
    if (!tuned->is_dynamic)
        wl_env_idle(tuned->translation, tuned->file, SWITCHED_OFF);
    else if (tuned->file &&
             !wl_openmpi_read_rules(tuned->translation, tuned->file, tuned->radix, rules, error))
        return FALSE;
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        if (wl_openmpi_algorithm(tuned->version, each, 1) &&
            !translate_collective(tuned, each, rules[each], error))
            return FALSE;
    return TRUE;
}

gboolean wl_openmpi_translate_tuned(WlTranslation *translation, GError **error)
{
    Tuned tuned = {translation, wl_openmpi_version(translation->system.mpi.variables),
                   .file = wl_env_take(translation, TUNED "dynamic_rules_filename"),
                   .radix = WL_OPENMPI_RADIX};
    if (tuned.version == 4)
        tuned.radix_variable = wl_env_take(translation, TUNED "bcast_algorithm_knomial_radix");
    if (!wl_openmpi_flag(wl_env_take(translation, TUNED "use_dynamic_rules"), &tuned.is_dynamic,
                         error) ||
        !wl_env_number(tuned.radix_variable, 2, 1024, &tuned.radix, error) ||
        (tuned.radix_variable && !change_fixed_radix(&tuned, error)))
        return FALSE;
    GString *rules[WL_COLLECTIVES];
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        rules[each] = g_string_new(NULL);
    gboolean fine = translate_rules(&tuned, rules, error);
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        g_string_free(rules[each], TRUE);
    return fine;
}
