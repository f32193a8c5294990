/* A node's accelerators. */
#include <string.h>

#include "import/machine/importer.h"
#include "system/node_graph.h"

enum { MOST = WL_MOST_NODE_PARTS };

static const char *product_of(const WlDevice *device)
{
    return device->id && strlen(device->id) > 5 ? device->id : device->title ? device->title : "";
}

GPtrArray *wl_import_pick_accelerators(const WlDescription *description, GPtrArray *others)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < description->devices->len; i++) {
        WlDevice *device = description->devices->pdata[i];
        if (device->kind != WL_DEVICE_ACCELERATOR)
            continue;
        g_ptr_array_add(all, device);
        g_array_append_vals(kinds, &(double){g_str_hash(product_of(device))}, 1);
    }
    GPtrArray *picked = g_ptr_array_new();
    const WlDevice *usual =
        all->len ? all->pdata[wl_commonest((double *)(void *)kinds->data, kinds->len)] : NULL;
    for (guint i = 0; usual && i < all->len; i++) {
        if (picked->len < MOST && strcmp(product_of(all->pdata[i]), product_of(usual)) == 0)
            g_ptr_array_add(picked, all->pdata[i]);
        else if (others)
            g_ptr_array_add(others, (void *)wl_device_label(all->pdata[i]));
    }
    return picked;
}

/* In a virtual machine only NCCL's file has the real switches. */
static guint worth(const WlDescription *description, const GPtrArray *devices)
{
    gboolean has_switch = devices->len && ((WlDevice *)devices->pdata[0])->above;
    return devices->len * 100 + (has_switch && description->detail > 1 ? 10 : 0) +
           (guint)description->detail;
}

static WlMatch match(WlImporter *importer)
{
    WlDevice known = *(WlDevice *)importer->accelerators.devices->pdata[0];
    for (guint i = 0; i < importer->descriptions->len; i++) {
        g_autoptr(GPtrArray) others =
            wl_import_pick_accelerators(importer->descriptions->pdata[i], NULL);
        const WlDevice *other = others->len ? others->pdata[0] : &known;
        known.id = known.id ? known.id : other->id;
        known.title = known.title ? known.title : other->title;
        known.family = known.family ? known.family : other->family;
    }
    const char *slot = !known.id && importer->accelerators.devices->len >= 8
                           ? WL_NOTE(importer, "pcie%u", known.slot.generation)
                           : NULL;
    const char *const keys[] = {known.id, known.title, known.family, slot, "any"};
    return wl_known_find(importer->known, "accelerators", keys, G_N_ELEMENTS(keys), 2);
}

void wl_import_choose_accelerators(WlImporter *importer)
{
    WlChosen *chosen = &importer->accelerators;
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        g_autoptr(GPtrArray) picked = wl_import_pick_accelerators(each, NULL);
        if (picked->len &&
            (!chosen->source || worth(each, picked) > worth(chosen->source, chosen->devices))) {
            g_ptr_array_unref(chosen->devices);
            chosen->devices = g_steal_pointer(&picked);
            chosen->source = each;
        }
    }
    if (!chosen->source)
        return;
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        g_autoptr(GPtrArray) others = g_ptr_array_new();
        g_autoptr(GPtrArray) picked = wl_import_pick_accelerators(each, others);
        g_autofree char *names = wl_some_names(others);
        if ((picked->len || each->lists_io) && picked->len != chosen->devices->len)
            wl_find(importer->findings, WL_CONFLICT,
                    "%s has %u accelerators, and %s has %u; the first is used",
                    chosen->source->path, chosen->devices->len, each->path, picked->len);
        if (each == chosen->source && others->len)
            wl_find(importer->findings, WL_LEFT_OUT,
                    "accelerators in %s that are not like the rest: %s", each->path, names);
    }
    chosen->match = match(importer);
    chosen->best = wl_import_parse_slot(wl_import_part_text(
        importer, "node.accelerator", wl_match_text(chosen->match, "part"), "card"));
}

const char *wl_import_accelerator_text(WlImporter *importer, const char *setting)
{
    return wl_import_part_text(importer, "node.accelerator",
                               wl_match_text(importer->accelerators.match, "part"), setting);
}

static void write_part(WlImporter *importer)
{
    const WlChosen *chosen = &importer->accelerators;
    const WlDevice *first = chosen->devices->pdata[0];
    const char *part = wl_match_text(chosen->match, "part");
    const char *product = wl_match_text(chosen->match, "stands_for");
    product = product        ? product
              : first->title ? first->title
              : first->id    ? first->id
                             : first->family;
    wl_draft_set(importer->draft, "node.accelerator", part,
                 WL_NOTE(importer, "%s%s%s%s", chosen->match.is_sure ? "" : "assumed for ",
                         first->origin, product ? ": " : "", product ? product : ""));
    wl_draft_set_count(importer->draft, "node.accelerator.count", chosen->devices->len,
                       chosen->source->path);
    if (chosen->match.is_sure)
        return;
    wl_draft_set(importer->draft, "node.accelerator.price", "unknown", "the part is a stand-in");
    wl_find(importer->findings, WL_ASSUMED,
            "the catalogue's %s stands in for the accelerators (%.80s); set node.accelerator if "
            "another is nearer",
            part, product ? product : "no file names them");
}

/* A base that has accelerators says more than a guess from their links. */
static void defer_to_base(WlImporter *importer)
{
    const char *part = wl_import_base_text(importer, "node.accelerator");
    const WlDevice *first = importer->accelerators.devices->pdata[0];
    g_autoptr(GPtrArray) entries = wl_known_entries(importer->known, "accelerators");
    for (guint i = 0; part && !first->id && !first->title && i < entries->len; i++) {
        if (strcmp(wl_config_text(entries->pdata[i], "part"), part) == 0 &&
            !wl_config_member(entries->pdata[i], "stands_for")) {
            importer->accelerators.match = (WlMatch){entries->pdata[i], TRUE};
            importer->accelerators.best =
                wl_import_parse_slot(wl_import_accelerator_text(importer, "card"));
            return;
        }
    }
}

void wl_import_accelerators(WlImporter *importer)
{
    if (!importer->accelerators.source) {
        for (guint i = 0; i < importer->descriptions->len; i++)
            if (((WlDescription *)importer->descriptions->pdata[i])->lists_io)
                wl_import_reset(importer, "node.accelerator.count", "0");
        return;
    }
    defer_to_base(importer);
    write_part(importer);
    importer->is_coherent =
        g_strcmp0(wl_import_accelerator_text(importer, "slot"), "coherent") == 0 &&
        !wl_match_text(importer->accelerators.match, "slot");
    wl_import_peers(importer);
}
