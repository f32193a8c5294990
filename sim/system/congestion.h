/* What a fabric does when packets compete: its buffers, flow control and congestion control. Only
 * the packet model simulates these. congestion_settings.c documents each field. */
#pragma once
#include "base/units.h"

typedef struct WlSystem WlSystem;

#define WL_MOST_TRAFFIC_CLASS 7

enum { WL_FLOW_CONTROL_CREDITS, WL_FLOW_CONTROL_PFC, WL_FLOW_CONTROL_NONE };
enum { WL_CONTROL_NONE, WL_CONTROL_DCQCN, WL_CONTROL_PER_FLOW, WL_CONTROL_TCP };
enum { WL_QUEUE_VIRTUAL_OUTPUT, WL_QUEUE_OUTPUT, WL_QUEUE_INPUT };
enum { WL_CLASSES_BY_PRIORITY, WL_CLASSES_IN_TURN };

typedef struct {
    struct {
        int flow_control, control;
        WlTime timeout, target_delay;
        struct {
            WlBytes low, high;
            double probability;
        } ecn;
        struct {
            WlTime notification, period;
            WlBytes byte_counter;
            double gain, increase;
        } dcqcn;
    } link;
    struct {
        int queueing, arbitration;
        WlBytes buffer, shared_buffer;
        guint32 lanes;
    } switches;
    struct {
        guint32 initial_window;
        WlTime timeout;
    } tcp;
    guint32 traffic_class;
    gboolean trains;
} WlCongestion;

/* Derives the rest. Returns the key that is at fault, or NULL. */
const char *wl_congestion_complete(WlSystem *system, GError **error);

/* Warns of the user's settings that have no effect on this fabric, or without the packet model. */
void wl_congestion_warn_of_unused(const WlSystem *system, gboolean has_packets,
                                  GPtrArray *warnings);
