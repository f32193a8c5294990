/* What tune found, as a document, as text and as plots. */
#pragma once
#include "report/document.h"
#include "report/plot/canvas.h"
#include "study/tune/tuning.h"

/* A row is bench's for the winner, with the default's times and the gain. */
json_t *wl_tuning_document(const WlTuning *tuning);

char *wl_tuning_summary(const json_t *document);

WlPicture wl_tuning_draw_winners(const json_t *document);
WlPicture wl_tuning_draw_gains(const json_t *document);
