/* A finished scenario that tells a story, as a document, a sheet and figures.
 *
 * Each part is also kept as a document of its own, which has a row for each run. There a
 * measurement of a field is under the keys that wl_story_key() gives. */
#pragma once
#include "report/sheet.h"
#include "study/scenario/scenario.h"

typedef struct {
    const WlScenario *scenario;
    json_t *document;
    json_t *parts;
} WlStory;

/* Borrows the scenario. A field that a shard lacks may be in another, and earns no warning. */
WlStory *wl_story_new(const WlScenario *scenario, gboolean is_shard);
void wl_story_free(WlStory *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlStory, wl_story_free)

WlSheet *wl_story_sheet(const WlStory *story);

/* Pieces of that sheet: a part's heading and text; its plots, table and closing text; and what all
 * the studies rest on. */
void wl_story_open_part(WlSheet *sheet, const WlStory *story, guint place);
void wl_story_finish_part(WlSheet *sheet, const WlStory *story, guint place);
void wl_story_add_basis(WlSheet *sheet, const WlStory *story);

/* An array of WlFigure. */
GArray *wl_story_figures(const WlStory *story);

/* `aspect` is "measured", "error", "basis" (fitted or predicted) or "credit". The key is interned.
 */
const char *wl_story_key(const char *aspect, const char *field);

/* The name of a part's plot, interned: the part's own, and from the second on NAME_2 and so on. */
const char *wl_story_figure_name(const WlScenarioPart *part, guint chart);
