/* What `inspect` says of one trace, or of two and how they differ. */
#pragma once
#include "report/plot/figures.h"
#include "report/sheet.h"
#include "study/statistics.h"

typedef struct {
    const WlStatistics *traces[2];
    guint count;
    gboolean per_rank, pairs;
} WlInspection;

json_t *wl_inspection_document(const WlInspection *inspection);
WlSheet *wl_inspection_sheet(const WlInspection *inspection, const json_t *document);
GArray *wl_inspection_figures(const WlInspection *inspection, const json_t *document);

/* In inspection_difference.c: what changes from the first trace to the second, largest first, as an
 * object with the lists "functions" and "ranks". */
json_t *wl_inspection_difference(const WlStatistics *first, const WlStatistics *second);
