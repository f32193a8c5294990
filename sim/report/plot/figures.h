/* The plots of a report, each with a name and a title. */
#pragma once
#include "report/document.h"
#include "report/plot/canvas.h"

typedef struct {
    const char *name; /* of its files */
    const char *title;
    WlPicture picture;
} WlFigure;

/* An array of WlFigure. */
GArray *wl_figures_new(void);

/* Takes the picture. The name, of small letters, digits and -, and the title are interned. */
void wl_figures_add(GArray *figures, const char *name, const char *title, WlPicture picture);
