#include "import/measurement/columns.h"

#include <string.h>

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

/* Mbps are bits, which only the letter case tells from MBps. */
static GPtrArray *squeeze_all(GStrv headings)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (char **heading = headings; *heading; heading++)
        g_ptr_array_add(names, strstr(*heading, "Mbp") || strstr(*heading, "Mb/")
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
    for (WlColumnRole role = 0; role < WL_COLUMN_ROLES; role++) {
        find_role(columns, names, role);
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
}
