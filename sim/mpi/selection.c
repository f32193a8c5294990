#include "mpi/selection.h"

#include <string.h>

#include "base/error.h"

static gboolean parse_rules(WlSelection *selection, WlCollective collective, const char *text,
                            GError **error)
{
    g_auto(GStrv) clauses = g_strsplit(text, ",", -1);
    if (!clauses[0] || g_strv_length(clauses) > WL_MOST_RULES)
        return wl_refuse(error, "give 1 to %d rules", WL_MOST_RULES);
    for (guint i = 0; clauses[i]; i++) {
        char *name = g_strstrip(clauses[i]);
        double from = 0;
        if (i > 0) {
            char *size = g_str_has_prefix(name, "from ") ? name + strlen("from ") : NULL;
            name = size ? strrchr(size, ' ') : NULL;
            if (!name)
                return wl_refuse(error, "write rules as \"ALGORITHM, from SIZE ALGORITHM\"");
            *name++ = '\0';
            if (!wl_quantity_parse(size, WL_QUANTITY_BYTES, &from, error))
                return FALSE;
            if (from <= (double)selection->rules[collective][i - 1].from ||
                from > (double)WL_BYTES_LIMIT)
                return wl_refuse(error, "the sizes must rise, up to 1 TiB; put the rules in order");
        }
        selection->rules[collective][i].from = (WlBytes)from;
        selection->rules[collective][i].algorithm = wl_algorithm_find(collective, name, error);
        if (!selection->rules[collective][i].algorithm)
            return FALSE;
    }
    return TRUE;
}

gboolean wl_selection_init(WlSelection *selection, const WlSystem *system, GError **error)
{
    *selection = (WlSelection){0};
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++) {
        g_autofree char *key =
            g_strconcat("mpi.collectives.", wl_collective_name(collective), NULL);
        const char *text = system ? system->mpi.rules[collective]
                                  : wl_setting_find(wl_system_table(), key)->fallback;
        if (!parse_rules(selection, collective, text, error))
            return system && wl_settings_blame(system->settings, key, error);
    }
    return TRUE;
}

void wl_selection_force(WlSelection *selection, const char *name)
{
    for (const WlAlgorithm *algorithm = wl_algorithms(); algorithm->name; algorithm++) {
        if (strcmp(algorithm->name, name) == 0) {
            selection->rules[algorithm->collective][0].algorithm = algorithm;
            selection->rules[algorithm->collective][1].algorithm = NULL;
        }
    }
}

const WlAlgorithm *wl_selection_choose(const WlSelection *selection, WlCollective collective,
                                       WlBytes bytes)
{
    gsize rule = 0;
    while (selection->rules[collective][rule + 1].algorithm &&
           selection->rules[collective][rule + 1].from <= bytes)
        rule++;
    return selection->rules[collective][rule].algorithm;
}
