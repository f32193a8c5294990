/* The PCIe tree between the sockets and the chosen devices. A switch is kept only where their paths
 * part; a chain of bridges becomes one link, as slow as its slowest. */
#include <math.h>
#include <string.h>

#include "import/machine/importer.h"
#include "system/node_graph.h"

#define SWITCH_LATENCY "120 ns"

typedef struct {
    WlImporter *importer;
    GHashTable *branches; /* by switch: how many of its children lead to chosen devices */
    GHashTable *numbers;  /* of the switches that have been written, plus 1 */
    GString *lines;
    GPtrArray *slow, *idle, *unplaced;
} Tree;

static const char *slot_name(WlImporter *importer, WlSeenSlot slot)
{
    return WL_NOTE(importer, "pcie%u-x%u", slot.generation, slot.width);
}

/* A bare rate fits several slots: 15.75 GB/s is pcie3-x16 and pcie4-x8. The nearest wins, then one
 * that the card could have trained to, and then the widest. */
static WlSeenSlot resolve(WlSeenSlot seen, WlSeenSlot card)
{
    if (seen.generation || !seen.rate)
        return seen;
    WlSeenSlot best = {0};
    double least = INFINITY;
    for (guint32 generation = 1; generation <= 6; generation++) {
        for (guint32 width = 1; width <= 16; width *= 2) {
            WlSeenSlot slot = wl_seen_slot_of(generation, width);
            gboolean fits = !card.rate || (generation <= card.generation && width <= card.width);
            double miss = fabs(log(slot.rate / seen.rate)) + (fits ? 0 : 0.1) + generation * 1e-4;
            if (miss < least) {
                least = miss;
                best = slot;
            }
        }
    }
    return best;
}

static void report_if_slow(Tree *tree, const WlDevice *device, WlSeenSlot slot, WlSeenSlot card)
{
    WlImporter *importer = tree->importer;
    if (slot.rate && slot.rate < 0.95 * card.rate)
        g_ptr_array_add(tree->slow,
                        (void *)WL_NOTE(importer, "%s%s (%s, could be %s%s)",
                                        device->kind == WL_DEVICE_SWITCH ? "the switch " : "",
                                        wl_device_label(device), slot_name(importer, slot),
                                        slot_name(importer, card),
                                        device->offered.rate && device->offered.rate <= slot.rate
                                            ? " in a better slot"
                                            : ""));
}

/* A GPU that is idle slows its link to the first generation, and keeps its width. */
static WlSeenSlot own_slot(Tree *tree, const WlDevice *device, const WlChosen *chosen)
{
    WlSeenSlot card = device->capable;
    if (!card.rate && chosen && chosen->match.is_sure)
        card = chosen->best;
    WlSeenSlot slot = resolve(device->slot, card);
    if (device->kind == WL_DEVICE_ACCELERATOR && slot.generation == 1 && card.generation > 1) {
        guint32 generation = device->offered.rate ? MIN(card.generation, device->offered.generation)
                                                  : card.generation;
        slot = wl_seen_slot_of(generation, slot.width);
        g_ptr_array_add(tree->idle, (void *)wl_device_label(device));
    }
    report_if_slow(tree, device, slot, card);
    return slot;
}

static gboolean is_kept(const Tree *tree, const WlDevice *bridge)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(tree->branches, bridge)) > 1 &&
           (g_hash_table_contains(tree->numbers, bridge) ||
            g_hash_table_size(tree->numbers) < WL_MOST_NODE_PARTS - WL_LONGEST_NODE_ROUTE);
}

/* The link from a device up to the next switch that is kept, or to its socket. */
static WlSeenSlot link_above(Tree *tree, const WlDevice *device, const WlChosen *chosen,
                             const WlDevice **upper)
{
    WlSeenSlot slot = own_slot(tree, device, chosen);
    for (*upper = device->above; *upper && !is_kept(tree, *upper); *upper = (*upper)->above) {
        WlSeenSlot next = own_slot(tree, *upper, NULL);
        if (next.rate && (!slot.rate || next.rate < 0.95 * slot.rate))
            slot = next;
    }
    return slot;
}

static void add_line(Tree *tree, const char *from, const char *to, const char *slot,
                     const WlDevice *device)
{
    GString *lines = g_string_append(tree->lines, "{ ");
    wl_append_member(lines, "from", from);
    wl_append_member(lines, "to", to);
    if (slot)
        wl_append_member(lines, "slot", slot);
    const char *label = wl_device_label(device);
    wl_end_line(g_string_append(lines, "},"),
                label == device->origin ? label
                                        : WL_NOTE(tree->importer, "%s, %s", label, device->origin));
}

/* Writes the switch, and those above it, if that is still to do. */
static const char *upper_name(Tree *tree, const WlDevice *upper, guint32 socket)
{
    WlImporter *importer = tree->importer;
    if (!upper)
        return WL_NOTE(importer, "socket%u", socket);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tree->numbers, upper));
    if (number)
        return WL_NOTE(importer, "switch%u", number - 1);
    const WlDevice *next = NULL;
    WlSeenSlot slot = link_above(tree, upper, NULL, &next);
    const char *from = upper_name(tree, next, socket);
    number = g_hash_table_size(tree->numbers);
    g_hash_table_insert(tree->numbers, (void *)upper, GUINT_TO_POINTER(number + 1));
    const char *name = WL_NOTE(importer, "switch%u", number);
    add_line(tree, from, name, slot.rate ? slot_name(importer, slot) : NULL, upper);
    return name;
}

static void count_branches(Tree *tree, const GPtrArray *devices)
{
    for (guint i = 0; i < devices->len; i++) {
        guint count = 0;
        for (WlDevice *at = ((WlDevice *)devices->pdata[i])->above; at && !count; at = at->above) {
            count = GPOINTER_TO_UINT(g_hash_table_lookup(tree->branches, at));
            g_hash_table_insert(tree->branches, at, GUINT_TO_POINTER(count + 1));
        }
    }
}

static void report_starved(WlImporter *importer, WlSeenSlot slot)
{
    g_autofree char *rate = wl_exact_rate(importer->link_rate);
    if (slot.rate < importer->link_rate * importer->ports * 0.98)
        wl_find(importer->findings, WL_SLOW, "an adapter's slot, %s, cannot feed %s%s",
                slot_name(importer, slot), importer->ports > 1 ? "two ports of " : "", rate);
}

/* The commonest slot becomes the setting, so that --set can change it; others go in the list. */
static WlSeenSlot write_usual_slot(WlImporter *importer, const WlChosen *chosen, const char *group,
                                   const WlSeenSlot *slots)
{
    double kinds[WL_MOST_NODE_PARTS] = {0};
    for (guint i = 0; i < chosen->devices->len; i++)
        kinds[i] = slots[i].rate + slots[i].width;
    guint usual = wl_commonest(kinds, chosen->devices->len);
    if (!slots[usual].rate) {
        wl_find(importer->findings, WL_ASSUMED, "the %ss' slots are as fast as the cards",
                chosen == &importer->adapters ? "adapter" : "accelerator");
        return slots[usual];
    }
    wl_draft_set(importer->draft, WL_NOTE(importer, "%s.slot", group),
                 slot_name(importer, slots[usual]),
                 ((WlDevice *)chosen->devices->pdata[usual])->origin);
    gboolean is_as_listed = chosen->match.is_sure;
    for (guint i = 0; i < chosen->devices->len; i++)
        is_as_listed &=
            slots[i].generation == chosen->best.generation && slots[i].width == chosen->best.width;
    if (!is_as_listed)
        wl_draft_set(importer->draft, WL_NOTE(importer, "%s.card", group), "auto",
                     "the slots are as the cards were seen to run in them");
    return slots[usual];
}

static gboolean is_same_slot(WlSeenSlot one, WlSeenSlot other)
{
    return one.generation == other.generation && one.width == other.width;
}

/* Where each device hangs goes in `attach`, which lets --set change their number. Only one whose
 * slot is not the usual needs a link of its own. */
static void write_places(Tree *tree, const WlChosen *chosen, const char *kind,
                         const WlSeenSlot *slots, WlSeenSlot usual, const WlDevice *const *uppers)
{
    WlImporter *importer = tree->importer;
    g_autoptr(GString) places = g_string_new(NULL);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    guint count = chosen->devices->len;
    for (guint i = 0; i < count; i++) {
        const WlDevice *device = chosen->devices->pdata[i];
        guint32 socket = wl_import_socket(importer, chosen->source, device);
        if (socket == WL_NO_PLACE && importer->sockets)
            g_ptr_array_add(tree->unplaced, (void *)wl_device_label(device));
        if (socket == WL_NO_PLACE)
            socket = i * MAX(importer->sockets, 1) / count;
        const char *upper = upper_name(tree, uppers[i], socket);
        g_string_append_printf(places, "%s%s", i ? ", " : "", upper);
        g_ptr_array_add(labels, (void *)wl_device_label(device));
        if (slots[i].rate && !is_same_slot(slots[i], usual))
            add_line(tree, upper, WL_NOTE(importer, "%s%u", kind, i), slot_name(importer, slots[i]),
                     device);
    }
    g_autofree char *names = wl_some_names(labels);
    if (importer->sockets || uppers[0])
        wl_draft_set(importer->draft, WL_NOTE(importer, "node.%s.attach", kind), places->str,
                     names);
}

static void write_devices(Tree *tree, const WlChosen *chosen, const char *kind)
{
    WlImporter *importer = tree->importer;
    WlSeenSlot slots[WL_MOST_NODE_PARTS] = {0};
    const WlDevice *uppers[WL_MOST_NODE_PARTS] = {NULL};
    WlSeenSlot usual = {0};
    if (!chosen->devices->len)
        return;
    if (chosen == &importer->accelerators && importer->is_coherent) {
        wl_draft_set(importer->draft, "node.accelerator.slot", "coherent",
                     "the link to the socket");
    } else {
        for (guint i = 0; i < chosen->devices->len; i++) {
            slots[i] = link_above(tree, chosen->devices->pdata[i], chosen, &uppers[i]);
            if (chosen == &importer->adapters && slots[i].rate)
                report_starved(importer, slots[i]);
        }
        if (wl_match_text(chosen->match, "slot"))
            wl_draft_set(importer->draft, "node.accelerator.slot",
                         wl_match_text(chosen->match, "slot"), "assumed");
        usual = write_usual_slot(importer, chosen, WL_NOTE(importer, "node.%s", kind), slots);
    }
    write_places(tree, chosen, kind, slots, usual, uppers);
}

static void report(const Tree *tree, const GPtrArray *devices, WlFindingKind kind, const char *what)
{
    g_autofree char *names = wl_some_names(devices);
    if (devices->len)
        wl_find(tree->importer->findings, kind, "%s: %s", what, names);
}

void wl_import_tree(WlImporter *importer)
{
    g_autoptr(GHashTable) branches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    Tree tree = {importer, branches, numbers, lines, slow, idle, unplaced};
    if (!importer->is_coherent)
        count_branches(&tree, importer->accelerators.devices);
    count_branches(&tree, importer->adapters.devices);
    if (importer->sockets || importer->accelerators.source) {
        wl_import_reset(importer, "node.nic.attach", "auto");
        wl_import_reset(importer, "node.accelerator.attach", "auto");
    }
    write_devices(&tree, &importer->accelerators, "accelerator");
    write_devices(&tree, &importer->adapters, "nic");
    report(&tree, slow, WL_SLOW, "PCIe links are downgraded, and are modelled as they run");
    report(&tree, idle, WL_ASSUMED,
           "GPUs whose links are downgraded to 2.5 GT/s were idle, and run faster under load");
    report(&tree, unplaced, WL_ASSUMED, "devices whose socket no file gives are spread evenly");
    if (g_hash_table_size(numbers) && !wl_import_base_text(importer, "node.bus.switch_latency"))
        wl_draft_set(importer->draft, "node.bus.switch_latency", SWITCH_LATENCY, "assumed");
    if (!lines->len && !importer->sockets)
        return;
    wl_import_reset(importer, "node.bus.switches", "0");
    if (lines->len || wl_settings_value(importer->base, "node.links"))
        g_string_append(wl_draft_list(importer->draft, "node.links", NULL), lines->str);
}
