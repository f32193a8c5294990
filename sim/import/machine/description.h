/* What one tool's output says about a machine, in terms that all the formats share. A reader fills
 * it and decides nothing; importer.h turns several into a system. Zero and NULL mean unknown. */
#pragma once
#include <jansson.h>

#include "base/units.h"

#define WL_NO_PLACE G_MAXUINT32
#define WL_GIGABIT 125e6 /* as a WlRate */

/* Link layers, as models/devices/known.cfg spells them. */
#define WL_LAYER_INFINIBAND "infiniband"
#define WL_LAYER_ROCE "roce"
#define WL_LAYER_ETHERNET "ethernet" /* with no sign of RDMA */
#define WL_LAYER_OMNI_PATH "omni-path"

typedef enum {
    WL_DEVICE_OTHER,
    WL_DEVICE_SWITCH,
    WL_DEVICE_ACCELERATOR,
    WL_DEVICE_ADAPTER, /* one port, or one PCI function */
    WL_DEVICE_PEER_SWITCH,
} WlDeviceKind;

typedef struct {
    guint32 generation, width; /* hwloc gives only the rate */
    WlRate rate;               /* after line coding */
} WlSeenSlot;

typedef enum { WL_PORT_UNKNOWN, WL_PORT_ACTIVE, WL_PORT_INACTIVE } WlPortState;

typedef struct WlDevice WlDevice;
struct WlDevice {
    WlDeviceKind kind;
    const char *origin;  /* "file:line" */
    const char *address; /* "0000:3b:00.0" */
    const char *id;      /* "15b3:101b" */
    const char *title;   /* the product's name */
    const char *name;    /* "mlx5_0" */
    const char *family;  /* a weaker sign of the product: "sm80", "gfx942", "nvlink12" */
    WlDevice *above;     /* the PCIe switch that it hangs from */
    guint32 place;       /* its socket or NUMA node, or WL_NO_PLACE */
    WlSeenSlot slot;     /* its link upwards, as it runs */
    WlSeenSlot capable;  /* what the device could do */
    WlSeenSlot offered;  /* what the port above it could do */

    const char *card; /* the same text for the ports of one adapter */
    const char *layer;
    WlRate rate;   /* of data through the port */
    guint32 lanes; /* of the port's cable */
    guint32 mtu;
    WlPortState state;
    gboolean is_aside; /* far from every accelerator, while other adapters are near one */
};

/* Peer links from an accelerator to another, to a peer switch, or to its socket. */
typedef enum { WL_PEER_DIRECT, WL_PEER_SWITCH, WL_PEER_HOST } WlPeerKind;

typedef struct {
    WlPeerKind kind;
    const WlDevice *one, *other; /* a direct link is listed once */
    guint32 links;
    WlRate rate; /* of them all, where the tool does not count them */
} WlSeenPeers;

typedef struct WlSeenFabric WlSeenFabric;

typedef struct {
    const char *path;
    const char *format;
    int detail;        /* the higher, the more its word counts on how a node is laid out */
    gboolean lists_io; /* a device that it does not list is not there */
    guint32 sockets, cores;
    gboolean cores_are_guessed;
    guint32 places; /* over which the devices' places range */
    const char *processor;
    GPtrArray *devices; /* WlDevice; a switch comes before what hangs from it */
    GArray *peers;      /* WlSeenPeers; NULL if the tool would not have shown any */
    WlSeenFabric *fabric;
    json_t *counts;      /* of what the file holds, by name */
    GPtrArray *findings; /* borrowed */
    GStringChunk *strings;
    GHashTable *patterns;
} WlDescription;

WlDescription *wl_description_new(const char *path, const char *format, GPtrArray *findings);
void wl_description_free(WlDescription *description);

/* Text that lasts as long as the description: valid UTF-8, with no control characters and no spaces
 * around it. Equal texts have one address. */
const char *wl_keep(WlDescription *description, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds to one of the counts. */
void wl_count(WlDescription *description, const char *name, gint64 more);

WlDevice *wl_device_add(WlDescription *description, WlDeviceKind kind, guint32 line);

/* What people would call it. */
const char *wl_device_label(const WlDevice *device);

/* Sets the address, and from it the card. */
void wl_device_set_address(WlDescription *description, WlDevice *device, const char *address);

/* Sets the kind, and an adapter's layer, from a PCI class such as 0x0207 and from the id. */
void wl_device_classify(WlDevice *device, guint32 class);

/* Takes the name of an RDMA device, and from it the layer, if that tells more than is known. */
void wl_device_set_rdma_name(WlDevice *device, const char *name);

void wl_peers_add(WlDescription *description, WlSeenPeers peers);

/* A width or speed that PCI Express does not have gives an unknown slot. */
WlSeenSlot wl_seen_slot(double gigatransfers, guint32 width);
WlSeenSlot wl_seen_slot_of(guint32 generation, guint32 width);

/* The data rate of a port that tools call so many Gb/s: up to FDR, InfiniBand counts line coding.
 */
WlRate wl_port_rate(const char *layer, double gigabits);

/* As wl_patterns_capture(), but a very long line never matches. */
GStrv wl_capture(WlDescription *description, const char *pattern, const char *line);

/* The number that the text starts with, or 0 if there is none or it is not a count. */
guint32 wl_leading_count(const char *text, guint base);

typedef enum { WL_CONFLICT, WL_SLOW, WL_ASSUMED, WL_LEFT_OUT, WL_FINDING_KINDS } WlFindingKind;

/* Adds a line that starts with the kind's heading to a list of warnings. */
void wl_find(GPtrArray *findings, WlFindingKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *wl_finding_heading(WlFindingKind kind);

/* The first few names, and how many more there are. */
char *wl_some_names(const GPtrArray *names);

/* The index of the commonest of some numbers; of equally common ones, the largest. */
guint wl_commonest(const double *numbers, guint count);
