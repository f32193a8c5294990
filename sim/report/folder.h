/* What -o writes: results.json, results.csv, each plot as SVG, PNG and PDF, and report.html. */
#pragma once
#include "base/output.h"
#include "report/page.h"

/* Makes the folder, and checks that it can be written, so that a long study does not fail late.
 * Refuses to make one that is named like a report's files, such as "plot.png". */
gboolean wl_folder_prepare(const char *folder, GError **error);

/* All the files are replaced, or none. An earlier report's other plots are removed. */
gboolean wl_folder_write(const char *folder, const json_t *document, const WlSheet *sheet,
                         const GArray *figures, GError **error);

/* The same for results.json and results.csv alone. */
gboolean wl_folder_write_tables(const char *folder, const json_t *document, GError **error);

/* STEM.svg, STEM.png and STEM.pdf, alone or among other files. */
gboolean wl_picture_write(const char *stem, const WlPicture *picture, GError **error);
gboolean wl_outputs_add_picture(GPtrArray *outputs, const char *stem, const WlPicture *picture,
                                GError **error);
