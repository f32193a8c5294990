/* What `show -o` draws: one picture in a file, or a report in a folder. */
#pragma once
#include "cli/arguments.h"
#include "report/document.h"
#include "system/cluster.h"

/* Whether the name is that of an SVG, a PNG or a PDF. */
gboolean wl_is_picture_file(const char *target);

/* That, or a folder. Any other name with an extension is a file to copy to. */
gboolean wl_is_drawing(const char *target);

/* `document` is that of `show`. Adds to the text where the drawings are. */
gboolean wl_show_draw(const WlArguments *arguments, const WlCluster *cluster,
                      const json_t *document, GString *text, GError **error);
