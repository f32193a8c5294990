/* What a page's answer rests on: the models' assumptions, and where each figure came from. */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

/* Lists a system's or a load's figures, each as sourced, estimated, given or by definition. A name
 * that is already listed is passed over. */
void wl_sheet_rest_on_settings(WlSheet *sheet, const char *name, const WlSettings *settings);

/* The same for all of a study's systems and loads, but for what it sets or sweeps, with what its
 * models assume. The study need not have run. */
void wl_sheet_rest_on_study(WlSheet *sheet, const WlStudy *study);
