/* The fabric report of a study: in its rows, for people, and as plots.
 *
 * People see only a few rows of it: those of the largest size and the highest offered load. */
#pragma once
#include "report/sheet.h"
#include "study/scenario/scenario.h"

typedef struct {
    const WlStudy *study;
    const json_t *document; /* that study's */
    const char *stem;       /* what the names of its plots begin with */
    const char *label;      /* of its case in a story, or NULL */
} WlFabricView;

/* Before the study runs: has the rows that a page shows watched, though no option asks for that. */
void wl_study_watch_for_page(WlStudy *study);

/* Sets the packet model's counts and, if it was asked for, the report. */
void wl_row_set_fabric(json_t *row, const WlCase *one);

/* Adds the counts' columns, where some row has any. */
void wl_columns_add_packets(GArray *columns, const json_t *rows);

void wl_sheet_add_fabric(WlSheet *sheet, const WlFabricView *view);
void wl_figures_add_fabric(GArray *figures, const WlFabricView *view);

/* The same for those of a story's cases that ask for the report. One of the two may be NULL. */
void wl_part_add_fabric(const WlScenarioPart *part, WlSheet *sheet, GArray *figures);

/* For those. The places of the cases to show, as guint. */
GArray *wl_fabric_shown_cases(const WlStudy *study);

/* NULL if the run has no result. */
const WlFabricFigures *wl_fabric_of(const WlStudy *study, guint row);
char *wl_fabric_label(const WlFabricView *view, guint row);
char *wl_fabric_map_name(const WlFabricView *view, guint row, gboolean of_waits);
char *wl_fabric_tail_name(const WlFabricView *view);
json_t *wl_fabric_list_tiers(const WlFabricFigures *fabric);
json_t *wl_fabric_list_hottest(const WlFabricFigures *fabric);
