/* A network without MPI above it, for tests that send messages at chosen times. */
#pragma once
#include "network/network.h"

typedef struct {
    guint32 from, to; /* ports */
    WlBytes bytes;
    WlTime sent;
    gboolean is_background;
    WlTime arrived;
    guint32 arrivals;
} RigMessage;

typedef struct {
    WlSystem *system;
    WlCluster *cluster;
    WlEngine *engine;
    WlNetwork *network;
    GPtrArray *warnings;
    GArray *messages;
    guint32 client;
    WlEventKind send_event;
} Rig;

/* `settings` are KEY=VALUE words over a bundled system. Returns NULL if they are refused. */
Rig *rig_try(const char *system, const char *model, guint32 nodes, const char *settings);
Rig *rig_new(const char *system, const char *model, guint32 nodes, const char *settings);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Returns the message's number. */
guint32 rig_send(Rig *rig, WlTime time, guint32 from, guint32 to, WlBytes bytes);

/* Returns when the last message arrived, having checked that each did so once. */
WlTime rig_run(Rig *rig);

static inline RigMessage *rig_message(const Rig *rig, guint32 number)
{
    return &g_array_index(rig->messages, RigMessage, number);
}

static inline double rig_latency(const Rig *rig, guint32 number)
{
    return (double)(rig_message(rig, number)->arrived - rig_message(rig, number)->sent);
}
