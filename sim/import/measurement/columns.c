#include "import/measurement/columns.h"

#include <string.h>

#include "base/units.h"
#include "import/measurement/cells.h"

/* Squeezed, and ours first. */
static const char *const HEADINGS[WL_COLUMN_ROLES] = {
    [WL_COLUMN_BENCHMARK] = "benchmark test collective",
    [WL_COLUMN_NODES] = "nodes",
    [WL_COLUMN_PPN] = "ppn rankspernode taskspernode",
    [WL_COLUMN_RANKS] = "ranks processes procs nprocs np tasks",
    [WL_COLUMN_BYTES] = "bytes xbytes size sizebytes messagesize msgsize",
    [WL_COLUMN_TIME] = "timeus tusec tavgusec avglatencyus latencyus avglatency latency",
    [WL_COLUMN_TIME_MAX] = "timemaxus tmaxusec maxlatencyus maxlatency",
    [WL_COLUMN_BANDWIDTH] = "bandwidthmbps bandwidthmbs mbytessec",
    [WL_COLUMN_SUITE] = "suite",
    [WL_COLUMN_LIBRARY] = "mpi",
    [WL_COLUMN_PROGRESS] = "progress",
    [WL_COLUMN_PATH] = "path",
    [WL_COLUMN_MEMORY] = "memory",
    [WL_COLUMN_ALGORITHM] = "algorithm",
    [WL_COLUMN_RULE] = "rule",
    [WL_COLUMN_PLACEMENT] = "placement allocation mapby mapping",
    [WL_COLUMN_LOAD] = "load",
    [WL_COLUMN_SYSTEM] = "system",
    [WL_COLUMN_MEASURED] = "measuredus",
};

/* What may stand before a unit, as in "Latency (ms)" and "bandwidth_Gbps". */
static const char *const STEMS[WL_COLUMN_ROLES] = {
    [WL_COLUMN_BYTES] = "size messagesize msgsize",
    [WL_COLUMN_TIME] = "time t tavg latency avglatency",
    [WL_COLUMN_TIME_MAX] = "timemax tmax maxlatency",
    [WL_COLUMN_BANDWIDTH] = "bandwidth bw",
};

/* Mbps are bits, which only the letter case tells from MBps. */
static GPtrArray *squeeze_all(GStrv headings)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (char **heading = headings; *heading; heading++)
        g_ptr_array_add(names, strstr(*heading, "Mbp") || strstr(*heading, "Mb/") ||
                                       strstr(*heading, "mbp") || strstr(*heading, "mb/")
                                   ? g_strdup("")
                                   : wl_name_squeeze(*heading));
    return names;
}

static void find_role(WlCsvColumns *columns, GPtrArray *names, WlColumnRole role)
{
    g_auto(GStrv) spellings = g_strsplit(HEADINGS[role], " ", -1);
    for (char **spelling = spellings; *spelling && columns->place[role] < 0; spelling++) {
        for (guint i = 0; i < names->len; i++) {
            if (strcmp(names->pdata[i], *spelling) != 0)
                continue;
            if (columns->place[role] >= 0)
                columns->repeated = columns->headings[i];
            columns->place[role] = (int)i;
        }
    }
}

/* An ambiguous unit counts, so that its cells are refused with both readings. "min" is the least,
 * and no minute. */
static gboolean is_unit(const char *unit, WlColumnRole role)
{
    if (role == WL_COLUMN_BYTES)
        return g_regex_match_simple("^([kmg]i?)?(b|bytes?)$", unit, G_REGEX_CASELESS | G_REGEX_RAW,
                                    0);
    if (role == WL_COLUMN_BANDWIDTH)
        return g_regex_match_simple("^[kmgt]?i?b\\w*[/p]s", unit, G_REGEX_CASELESS | G_REGEX_RAW,
                                    0);
    g_autofree char *one = g_strconcat("1 ", unit, NULL);
    double time = 0;
    return wl_quantity_parse(one, WL_QUANTITY_TIME, &time, NULL) && time <= (double)WL_SECOND;
}

static void find_role_with_unit(WlCsvColumns *columns, WlColumnRole role)
{
    g_auto(GStrv) stems = g_strsplit(STEMS[role], " ", -1);
    for (int i = 0; columns->headings[i]; i++) {
        g_autofree char *stem =
            g_strchomp(g_strdelimit(g_strdup(columns->headings[i]), "_()[]", ' '));
        char *unit = strrchr(stem, ' ');
        if (!unit)
            continue;
        *unit++ = '\0';
        g_autofree char *name = wl_name_squeeze(stem);
        if (columns->place[role] < 0 && g_strv_contains((const char *const *)stems, name) &&
            is_unit(unit, role)) {
            columns->place[role] = i;
            /* Our own heading in lower case is no sign of bits. */
            columns->unit[role] = g_strdup(strcmp(unit, "mbps") == 0 ? "mb/s" : unit);
        }
    }
}

gboolean wl_csv_columns_read(WlCsvColumns *columns, const char *line)
{
    *columns = (WlCsvColumns){.delimiter = wl_cells_delimiter(line)};
    for (WlColumnRole role = 0; role < WL_COLUMN_ROLES; role++)
        columns->place[role] = -1;
    if (!columns->delimiter)
        return FALSE;
    columns->headings = wl_cells_split(line, columns->delimiter);
    g_autoptr(GPtrArray) names = squeeze_all(columns->headings);
    guint inputs = 0;
    guint results = 0;
    for (WlColumnRole role = 0; role < WL_COLUMN_ROLES; role++)
        find_role(columns, names, role);
    /* Beside a bandwidth, a time in a foreign unit may be that of the whole run. */
    find_role_with_unit(columns, WL_COLUMN_BYTES);
    find_role_with_unit(columns, WL_COLUMN_BANDWIDTH);
    if (!wl_csv_columns_have(columns, WL_COLUMN_BANDWIDTH)) {
        find_role_with_unit(columns, WL_COLUMN_TIME);
        find_role_with_unit(columns, WL_COLUMN_TIME_MAX);
    }
    for (WlColumnRole role = 0; role < WL_COLUMN_ROLES; role++) {
        guint present = wl_csv_columns_have(columns, role) ? 1 : 0;
        if (role < WL_COLUMN_TIME)
            inputs += present;
        else if (role <= WL_COLUMN_BANDWIDTH)
            results += present;
    }
    return inputs >= (results ? 1U : 3U);
}

void wl_csv_columns_clear(WlCsvColumns *columns)
{
    g_clear_pointer(&columns->headings, g_strfreev);
    for (WlColumnRole role = 0; role < WL_COLUMN_ROLES; role++)
        g_clear_pointer(&columns->unit[role], g_free);
}
