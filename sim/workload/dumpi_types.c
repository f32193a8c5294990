/* The sizes of datatypes. A file's table has one size for each handle, but a library gives a freed
 * handle to the next type. So a derived type's size is worked out from its constructor, and the
 * table serves for the rest. `type_sizes` holds the former, plus 1. */
#include "base/warnings.h"
#include "workload/dumpi_rank.h"

#define UNKNOWN (-1.0)

/* DUMPI's predefined types on a 64-bit Unix, for files from before it stored sizes. */
static const guint8 USUAL_SIZES[] = {0, 0,  1, 1, 1, 1, 4, 2, 2, 4,  4,  8, 8, 4,
                                     8, 16, 8, 8, 8, 1, 0, 0, 8, 12, 12, 6, 8, 20};

static double size_of(const WlDumpiRank *rank, gint64 type)
{
    if (type < rank->type_sizes->len && g_array_index(rank->type_sizes, WlBytes, type))
        return (double)(g_array_index(rank->type_sizes, WlBytes, type) - 1);
    const GArray *table = rank->tables->type_sizes;
    gint32 listed = type < table->len ? g_array_index(table, gint32, type) : -1;
    if (listed > 0 || type >= (gint64)G_N_ELEMENTS(USUAL_SIZES))
        return listed < 0 ? UNKNOWN : listed;
    if (!table->len)
        wl_warn(rank->trace->workload->warnings,
                "%s: does not give the sizes of datatypes, so they are those of a 64-bit Unix",
                rank->trace->workload->name);
    return USUAL_SIZES[type];
}

static double times(double count, double size)
{
    return count < 0 || size < 0 ? UNKNOWN : count * size;
}

static double size_of_struct(const WlDumpiRank *rank, WlDumpiArgument lengths,
                             WlDumpiArgument types)
{
    double total = lengths.count == types.count ? 0 : UNKNOWN;
    for (guint32 i = 0; i < lengths.count && total >= 0; i++) {
        double part = times(lengths.items[i], size_of(rank, types.items[i]));
        total = part < 0 ? UNKNOWN : total + part;
    }
    return total;
}

static double size_of_new_type(const WlDumpiRank *rank)
{
    const WlDumpiArgument *arguments = rank->record->arguments;
    double elements = 1;
    switch (rank->record->call->variant) {
    case WL_DUMPI_CONTIGUOUS:
        elements = (double)arguments[0].value;
        break;
    case WL_DUMPI_VECTOR:
        elements = times((double)arguments[0].value, (double)arguments[1].value);
        break;
    case WL_DUMPI_INDEXED:
        elements = 0;
        for (guint32 i = 0; i < arguments[1].count; i++)
            elements += arguments[1].items[i];
        break;
    case WL_DUMPI_SUBARRAY:
        for (guint32 i = 0; i < arguments[2].count; i++)
            elements = times(elements, arguments[2].items[i]);
        break;
    case WL_DUMPI_STRUCT:
        return size_of_struct(rank, arguments[1], arguments[3]);
    case WL_DUMPI_SAME_SIZE:
        return size_of(rank, arguments[0].value);
    default:
        return UNKNOWN;
    }
    return times(elements, size_of(rank, arguments[rank->record->argument_count - 2].value));
}

void wl_dumpi_define_type(WlDumpiRank *rank)
{
    double size = size_of_new_type(rank);
    guint type = (guint)wl_dumpi_last_value(rank);
    if (type >= rank->type_sizes->len)
        g_array_set_size(rank->type_sizes, type + 1);
    g_array_index(rank->type_sizes, WlBytes, type) =
        size >= 0 ? (WlBytes)MIN(size, 2 * (double)WL_BYTES_LIMIT) + 1 : 0;
}

WlBytes wl_dumpi_bytes(WlDumpiRank *rank, gint64 count, gint64 type)
{
    double size = count ? size_of(rank, type) : 0;
    if (size < 0)
        return wl_dumpi_refuse(rank,
                               "the trace does not give the size of datatype %d; record it again "
                               "with the MPI_Type calls included",
                               (int)type);
    if (count < 0 || (double)count * size > (double)WL_BYTES_LIMIT)
        return wl_dumpi_refuse(rank, "%d items are not from 0 to 1 TiB" WL_DUMPI_DAMAGED,
                               (int)count);
    return count * (WlBytes)size;
}
