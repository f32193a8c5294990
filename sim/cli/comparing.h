/* What the commands that set measurements against a system share. */
#pragma once
#include "cli/arguments.h"
#include "cli/progress_bar.h"
#include "study/prediction.h"

#define WL_COMPARING_OPTIONS                                                                       \
    (WL_OPTION_BIT(WL_OPTION_ON) | WL_OPTION_BIT(WL_OPTION_MPI) | WL_OPTION_BIT(WL_OPTION_ENV) |   \
     WL_OPTION_BIT(WL_OPTION_ENV_FILE) | WL_OPTION_BIT(WL_OPTION_SIZES) |                          \
     WL_OPTION_BIT(WL_OPTION_LOAD) | WL_OPTION_BIT(WL_OPTION_MODEL) |                              \
     WL_OPTION_BIT(WL_OPTION_ALGORITHM) | WL_OPTION_BIT(WL_OPTION_PROGRESS) |                      \
     WL_OPTION_BIT(WL_OPTION_MEMORY) | WL_OPTION_BIT(WL_OPTION_PATH) |                             \
     WL_OPTION_BIT(WL_OPTION_SUITE) | WL_OPTION_BIT(WL_OPTION_SET) |                               \
     WL_OPTION_BIT(WL_OPTION_SEED))

typedef struct {
    WlRequest *request;
    WlMeasurements *measurements;
    WlPredictor predictor; /* which shows its progress on the bar */
    WlProgressBar bar;
} WlComparing;

/* Fills a zeroed struct from the options and the files, and checks the folder of -o. */
gboolean wl_comparing_begin(WlComparing *comparing, const WlArguments *arguments, GError **error);
void wl_comparing_clear(WlComparing *comparing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlComparing, wl_comparing_clear)
