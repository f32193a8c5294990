/* The bytes that each rank sends each other, as a heat map on a logarithmic scale. Many ranks are
 * summed in square blocks. */
#pragma once
#include "mpi/tally.h"
#include "report/plot/canvas.h"

WlPicture wl_matrix_plot_draw(const WlTally *messages, const char *title, const char *subtitle);
