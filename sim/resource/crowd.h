/* Nearly exact rates for a crowd of flows, in which each start and end would change most of the
 * rates. All are solved together, once in a step of about `lag` times a message's time, so a
 * message costs the same however many there are.
 *
 * No byte is lost or made up, and by no time has a resource delivered more than its capacity. */
#pragma once
#include "resource/method.h"

typedef struct WlCrowd WlCrowd;

WlCrowd *wl_crowd_new(const WlSolverSetup *setup, double lag);
void wl_crowd_free(WlCrowd *crowd);

void wl_crowd_add(WlCrowd *crowd, const WlNewFlow *added);

/* Ends the step, if its time is up or much has changed. Returns whether it did. */
gboolean wl_crowd_settle(WlCrowd *crowd);

/* Gives up all its flows, and their memory. A step must just have ended. */
void wl_crowd_give_up(WlCrowd *crowd, WlTakeFlow take, void *context);

guint32 wl_crowd_count(const WlCrowd *crowd);
guint32 wl_crowd_queue(const WlCrowd *crowd, guint32 resource);
