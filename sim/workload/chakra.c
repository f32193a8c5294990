/* Finds the files of an MLCommons Chakra execution trace: PREFIX.RANK.et. They have no magic
 * number and no index, so their names tell the format and the number of ranks. */
#include "base/source.h"
#include "workload/chakra_graph.h"
#include "workload/rank_files.h"
#include "workload/trace.h"

static WlWorkload *read_chakra(const char *path, GError **error)
{
    g_autofree char *prefix = NULL;
    g_autoptr(GPtrArray) files = NULL;
    if (wl_rank_file_parse(path, ".et", &prefix) >= 0) {
        files = wl_rank_files_find(path, prefix, ".et", 0, error);
    } else {
        files = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(files, g_strdup(path));
    }
    if (!files)
        return NULL;
    g_autoptr(WlWorkload) workload = wl_workload_new(path, wl_chakra_format.name, files->len);
    return wl_chakra_compile(workload, files, error) ? g_steal_pointer(&workload) : NULL;
}

/* Rank 0's file stands for the trace, so that two traces in one folder are told apart. */
static WlTraceRole recognise(const WlTraceSample *sample)
{
    g_autofree char *stem = g_strndup(sample->path, wl_source_stem_length(sample->path));
    if (!g_str_has_suffix(stem, ".et"))
        return WL_TRACE_FOREIGN;
    return wl_rank_file_parse(stem, ".et", NULL) > 0 ? WL_TRACE_PIECE : WL_TRACE_WHOLE;
}

const WlTraceFormat wl_chakra_format = {"Chakra", recognise, read_chakra};
