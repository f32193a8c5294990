/* The other systems that a calibrated system's measurements allow. Its file has, in
 * `calibration.parameters`, a group for each fitted setting:
 *
 *   { key = "node.nic.latency"; value = "180 ns"; spread = 0.12; draws = [ 1.08, 0.91, ... ]; }
 *
 * Draw i multiplies every value by its factor number i. The factors of one draw come from the joint
 * posterior, so settings that the data fixes only as a sum move against each other. */
#pragma once
#include "base/settings.h"

#define WL_PARAMETERS_KEY "calibration.parameters"

/* How many draws a system's settings have; 0 if it is not calibrated. */
guint wl_calibration_draws(const WlSettings *settings);

/* One of them, as WlConfig values named by their keys, for wl_settings_apply(). A setting whose
 * value is no longer the fitted one is left out. */
GPtrArray *wl_calibration_draw(const WlSettings *settings, guint index, GError **error);

/* A value of a time, a rate, a size or a number, with four digits, as a file spells it. */
char *wl_calibration_format(const WlSetting *row, double value);

/* The value that the settings give such a row. */
double wl_calibration_value(const WlSettings *settings, const WlSetting *row);

/* Whether the setting of one of those groups still has the value that was fitted. */
gboolean wl_parameter_stands(const WlSettings *settings, const WlConfig *parameter);
