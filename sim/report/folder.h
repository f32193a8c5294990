/* What -o writes: results.json, results.csv, each plot as SVG, PNG and PDF, and report.html. */
#pragma once
#include "report/page.h"

/* Makes the folder, and checks that it can be written, so that a long study does not fail late. */
gboolean wl_folder_prepare(const char *folder, GError **error);

/* Each file is replaced whole or not at all. An earlier report's other plots are removed. */
gboolean wl_folder_write(const char *folder, const json_t *document, const WlSheet *sheet,
                         const GArray *figures, GError **error);

/* Writes STEM.svg, STEM.png and STEM.pdf. */
gboolean wl_picture_write(const char *stem, const WlPicture *picture, GError **error);

/* The same promise for one file. */
gboolean wl_file_write(const char *path, const void *bytes, gsize length, GError **error);
