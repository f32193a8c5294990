/* The plots of a study's results. A loaded machine is drawn beside the same machine idle. */
#pragma once
#include "report/canvas.h"
#include "report/document.h"

typedef struct {
    const char *name; /* of its files */
    const char *title;
    WlPicture picture;
} WlFigure;

/* Both give an array of WlFigure. */
GArray *wl_figures_new(void);
GArray *wl_figures_draw(const json_t *document);

/* Takes the picture. The name, of small letters, digits and -, and the title are interned. */
void wl_figures_add(GArray *figures, const char *name, const char *title, WlPicture picture);

/* The colour of a field that is one part of a stacked bar, at that place in it. */
guint32 wl_figures_colour(const char *key, guint place);
