/* The steps from descriptions to a system file, in the order that machine.c takes them. */
#pragma once
#include "import/machine/draft.h"
#include "import/machine/known.h"
#include "system/system.h"

/* The devices of one kind that the system gets. */
typedef struct {
    GPtrArray *devices;          /* WlDevice; for adapters, the first port of each card */
    const WlDescription *source; /* NULL if there are none */
    WlMatch match;
    WlSeenSlot best; /* the slot that the catalogue's part can use */
} WlChosen;

typedef struct {
    GPtrArray *descriptions;
    GPtrArray *known;
    GPtrArray *findings;
    WlDraft *draft;
    WlDescription *own;          /* holds the notes' text */
    const WlDescription *fabric; /* the one whose fabric is used, or NULL */

    gboolean has_given_base;
    WlSettings *base;
    guint32 sockets;
    gboolean has_socket_cores; /* so a base's node.cores must go */
    WlMatch processor;
    WlChosen accelerators, adapters;
    gboolean is_coherent;     /* the accelerators reach their sockets by no PCIe link */
    const char *adapter_part; /* NULL if the base's is kept */
    guint32 ports;            /* on each adapter */
    guint32 node_ports;       /* on them all; 0 while it is the base's */
    WlRate link_rate;         /* of the system that is written */
} WlImporter;

/* Gives each device what other descriptions know of it, and reports where they disagree. */
void wl_import_merge(WlImporter *importer);

void wl_import_processors(WlImporter *importer);
void wl_import_choose_accelerators(WlImporter *importer);

/* Chooses the adapters, and from them the base, if none was given. Writes the adapter and link. */
gboolean wl_import_network(WlImporter *importer, GError **error);

void wl_import_accelerators(WlImporter *importer);
void wl_import_peers(WlImporter *importer);
void wl_import_tree(WlImporter *importer);
gboolean wl_import_fabric(WlImporter *importer, GError **error);

/* Fills importer->adapters with ports, and returns one that is best known; NULL if there are none.
 */
const WlDevice *wl_import_choose_adapters(WlImporter *importer);

/* Keeps one port for each card, and writes how many there are. */
void wl_import_write_cards(WlImporter *importer);

/* A description's accelerators of the commonest product. Adds the others' labels to `others`,
 * unless that is NULL. */
GPtrArray *wl_import_pick_accelerators(const WlDescription *description, GPtrArray *others);

/* A setting of the accelerators' part, or NULL. */
const char *wl_import_accelerator_text(WlImporter *importer, const char *setting);

WlMatch wl_import_match_adapter(const WlImporter *importer, const WlDevice *port);

/* What the device's link layer is, or NULL. */
const char *wl_import_layer(const WlImporter *importer, const WlDevice *port);

/* A value of the base system, or NULL where it has the default. */
const char *wl_import_base_text(const WlImporter *importer, const char *key);

/* Writes the value only if the base has another. `fallback` is the setting's default. */
void wl_import_reset(WlImporter *importer, const char *key, const char *fallback);

/* A setting of one of the catalogue's parts, such as "card" of the nic "connectx-6", or NULL. */
const char *wl_import_part_text(WlImporter *importer, const char *key, const char *part,
                                const char *setting);

/* The slot of a name such as "pcie4-x16"; unknown for any other text, or NULL. */
WlSeenSlot wl_import_parse_slot(const char *name);

/* The socket that a description's device is on, or WL_NO_PLACE. */
guint32 wl_import_socket(const WlImporter *importer, const WlDescription *description,
                         const WlDevice *device);

#define WL_NOTE(importer, ...) wl_keep((importer)->own, __VA_ARGS__)
