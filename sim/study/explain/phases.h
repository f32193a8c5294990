/* The stages that explain reports, and which one a piece of work or a leg of a path belongs to.
 * They are called phases here, as a WlStage is something else. */
#pragma once
#include "study/explain/chain.h"
#include "study/explain/explain.h"

enum { WL_MOST_SIGNALS = 8, WL_MOST_PHASE_HOPS = 2 * WL_LONGEST_ROUTE };

/* In the order in which a message meets them. */
typedef enum {
    WL_PHASE_COMPUTE,
    WL_PHASE_SEND_LIBRARY,
    WL_PHASE_REGISTRATION,
    WL_PHASE_LAUNCH,
    WL_PHASE_SEND_DEVICE_COPY,
    WL_PHASE_COPY_TO_HOST,
    WL_PHASE_SEND_COPY,
    WL_PHASE_SEND_KERNEL,
    WL_PHASE_DOORBELL,
    WL_PHASE_FIRST_SIGNAL,
    WL_PHASE_DEPARTURE = WL_PHASE_FIRST_SIGNAL + WL_MOST_SIGNALS,
    WL_PHASE_SEND_HOST_LINK,
    WL_PHASE_SEND_PEER_LINK,
    WL_PHASE_SEND_SOCKETS,
    WL_PHASE_SEND_BUS,
    WL_PHASE_SEND_BUS_SWITCH,
    WL_PHASE_SEND_NIC,
    WL_PHASE_FIRST_HOP, /* a link, a switch, a link, ... */
    WL_PHASE_FORWARDING = WL_PHASE_FIRST_HOP + WL_MOST_PHASE_HOPS,
    WL_PHASE_RECEIVE_NIC,
    WL_PHASE_RECEIVE_BUS_SWITCH,
    WL_PHASE_RECEIVE_BUS,
    WL_PHASE_RECEIVE_SOCKETS,
    WL_PHASE_RECEIVE_PEER_LINK,
    WL_PHASE_RECEIVE_HOST_LINK,
    WL_PHASE_HOST_LINK,
    WL_PHASE_PEER_LINK,
    WL_PHASE_SOCKETS,
    WL_PHASE_BUS,
    WL_PHASE_BUS_SWITCH,
    WL_PHASE_SHARED_MEMORY,
    WL_PHASE_QUEUEING,
    WL_PHASE_TRANSFER,
    WL_PHASE_OFFLOAD,
    WL_PHASE_CPU_WAIT,
    WL_PHASE_INTERRUPT,
    WL_PHASE_RECEIVE_KERNEL,
    WL_PHASE_COMPLETION,
    WL_PHASE_MATCH,
    WL_PHASE_RECEIVE_LIBRARY,
    WL_PHASE_RECEIVE_COPY,
    WL_PHASE_RECEIVE_DEVICE_COPY,
    WL_PHASE_COPY_TO_DEVICE,
    WL_PHASE_COPY_BETWEEN_DEVICES,
    WL_PHASE_DEVICE_KERNEL,
    WL_PHASE_OTHER_DEVICE_WORK,
    WL_PHASE_SYNCHRONISATION,
    WL_PHASE_REDUCE,
    WL_PHASE_SERVICE,
    WL_PHASE_OTHER_WAIT,
    WL_PHASES
} WlPhase;

WlPhase wl_phase_of_work(const WlChainLink *link);
WlPhase wl_phase_of_leg(const GArray *legs, guint index);
WlPhase wl_phase_of_device_work(const char *name);

/* `signals` names the kinds of packet without payload that were met, the latest first. */
char *wl_phase_name(WlPhase phase, const char *const *signals);
WlSpent wl_phase_kind(WlPhase phase);
