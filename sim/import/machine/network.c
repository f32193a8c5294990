/* From the ports to the adapter, the link and the catalogue's system that the file starts from. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "import/machine/fabric.h"
#include "import/machine/importer.h"

#define USUAL_BASE "ib-hdr"
#define BARE_BASE "ideal-100g"

static WlRate link_rate_of(const WlSettings *settings)
{
    const WlConfig *value = wl_settings_value(settings, "fabric.link.bandwidth");
    WlRate rate = 0;
    return value && wl_quantity_parse(value->text, WL_QUANTITY_RATE, &rate, NULL) ? rate : 0;
}

static const char *text_of(const WlSettings *settings, const char *key)
{
    const WlConfig *value = wl_settings_value(settings, key);
    return value ? value->text : "custom";
}

/* A network's system and its link have one name. */
static WlRate network_rate(WlImporter *importer, const char *system)
{
    const char *text = wl_import_part_text(importer, "fabric.link", system, "bandwidth");
    WlRate rate = 0;
    return text && wl_quantity_parse(text, WL_QUANTITY_RATE, &rate, NULL) ? rate : 0;
}

/* The layer's slowest system that reaches the rate or, `below`, its fastest that does not pass it;
 * failing that, the nearest. The table lists each layer's from the slowest up. */
static const char *find_network(WlImporter *importer, const char *layer, WlRate rate,
                                gboolean below)
{
    g_autoptr(GPtrArray) entries = wl_known_entries(importer->known, "networks");
    const char *found = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const char *system = wl_config_text(entries->pdata[i], "part");
        if (g_strcmp0(wl_config_text(entries->pdata[i], "layer"), layer) != 0)
            continue;
        WlRate own = network_rate(importer, system);
        if (below && found && own > rate * 1.02)
            break;
        found = system;
        if (!below && own >= rate * 0.98)
            break;
    }
    return found ? found : USUAL_BASE;
}

static const char *base_layer(const WlImporter *importer)
{
    g_autoptr(GPtrArray) entries = wl_known_entries(importer->known, "networks");
    for (guint i = 0; i < entries->len; i++)
        if (strcmp(wl_config_text(entries->pdata[i], "part"),
                   text_of(importer->base, "fabric.link")) == 0)
            return wl_config_text(entries->pdata[i], "layer");
    return NULL;
}

static gboolean set_base(WlImporter *importer, const char *system, const char *note, GError **error)
{
    wl_draft_set(importer->draft, "base", system, note);
    return wl_settings_load(importer->base, system, NULL, error);
}

static gboolean start_without_ports(WlImporter *importer, GError **error)
{
    if (importer->has_given_base)
        return TRUE;
    if (importer->fabric && importer->fabric->fabric->has_delays)
        return set_base(importer, BARE_BASE, "hosts and a library that cost nothing", error);
    wl_find(importer->findings, WL_ASSUMED,
            "nothing names an adapter, so the network is that of " USUAL_BASE "; add the output of "
            "ibstat, or choose another with --on");
    return set_base(importer, USUAL_BASE, "assumed", error);
}

/* Without a stated rate: the adapter's own, or else the fastest network that its slot can feed. */
static WlRate guess_rate(WlImporter *importer, const WlDevice *port, const char *layer)
{
    WlRate rate = wl_match_rate(importer->adapters.match);
    if (rate)
        return rate;
    WlRate slot = port->slot.rate ? port->slot.rate : importer->accelerators.best.rate;
    if (strcmp(layer, WL_LAYER_ETHERNET) == 0)
        slot = port->slot.rate;
    else if (!slot)
        slot = network_rate(importer, USUAL_BASE);
    /* RoCE's adapters are InfiniBand's. */
    layer = strcmp(layer, WL_LAYER_ROCE) == 0 ? WL_LAYER_INFINIBAND : layer;
    return network_rate(importer, find_network(importer, layer, slot, TRUE));
}

/* The slowest of the table's own RoCE adapters that reaches the rate, or else its fastest. */
static const char *adapter_for(WlImporter *importer, const WlSettings *system, const char *layer,
                               WlRate rate)
{
    g_autoptr(GPtrArray) entries = wl_known_entries(importer->known, "adapters");
    WlMatch best = {0};
    for (guint i = 0; strcmp(layer, WL_LAYER_ROCE) == 0 && i < entries->len; i++) {
        WlMatch each = {.entry = entries->pdata[i]};
        if (!wl_match_text(each, "roce") || wl_match_text(each, "stands_for"))
            continue;
        WlRate own = wl_match_rate(each);
        WlRate kept = wl_match_rate(best);
        if (kept < rate ? own > kept : own >= rate && own < kept)
            best = each;
    }
    return best.entry ? wl_match_text(best, "roce") : text_of(system, "node.nic");
}

/* A stand-in's own slot must not be what holds the port back. */
static void widen_slot(WlImporter *importer)
{
    const char *part = importer->adapter_part;
    WlSeenSlot slot = wl_import_parse_slot(wl_import_part_text(importer, "node.nic", part, "slot"));
    if (importer->adapters.match.is_sure || !slot.rate || slot.rate >= importer->link_rate)
        return;
    for (guint32 generation = 3; generation <= 6 && slot.rate < importer->link_rate; generation++)
        slot = wl_seen_slot_of(generation, 16);
    wl_draft_set(importer->draft, "node.nic.slot", WL_NOTE(importer, "pcie%u-x16", slot.generation),
                 "assumed: enough for the port");
    wl_draft_set(importer->draft, "node.nic.card", "auto", "the part is a stand-in");
}

static void write_adapter(WlImporter *importer, const WlDevice *port, const char *fallback,
                          const char *layer)
{
    WlChosen *adapters = &importer->adapters;
    const char *matched = wl_match_text(adapters->match, "part");
    const char *part = matched ? matched : fallback;
    const char *product = wl_match_text(adapters->match, "stands_for");
    product = product ? product : port->title ? port->title : port->id;
    if (matched && strcmp(layer, WL_LAYER_ROCE) == 0 && wl_match_text(adapters->match, "roce"))
        part = wl_match_text(adapters->match, "roce");
    if (strcmp(part, text_of(importer->base, "node.nic")) != 0)
        wl_draft_set(importer->draft, "node.nic", part,
                     product ? WL_NOTE(importer, "%s: %s", port->origin, product)
                             : "assumed: the usual one for this network");
    adapters->best = wl_import_parse_slot(wl_import_part_text(importer, "node.nic", part, "card"));
    importer->adapter_part = WL_NOTE(importer, "%s", part);
    adapters->match.is_sure &= matched != NULL;
    if (!adapters->match.is_sure)
        wl_find(importer->findings, WL_ASSUMED,
                "the catalogue's %s stands in for the adapter%s%.80s%s", part, product ? " (" : "",
                product ? product : "", product ? ")" : "");
}

static void write_link(WlImporter *importer, const WlDevice *port, WlRate rate, WlRate listed)
{
    const char *note = port->rate ? port->origin : "assumed";
    if (fabs(rate - listed) > 0.001 * listed) {
        wl_draft_set_rate(importer->draft, "fabric.link.bandwidth", rate, note);
        wl_draft_set(importer->draft, "fabric.link.price", "unknown",
                     "the catalogue's is for another rate");
        importer->link_rate = rate;
    } else {
        importer->link_rate = listed;
    }
    if (port->mtu >= 256 && port->mtu <= 1 << 16 &&
        g_strcmp0(wl_import_layer(importer, port), WL_LAYER_ETHERNET) != 0)
        wl_draft_set_count(importer->draft, "fabric.link.mtu", port->mtu, port->origin);
}

static gboolean choose_base(WlImporter *importer, const WlDevice *port, const char *layer,
                            GError **error)
{
    WlRate rate = port->rate ? port->rate : guess_rate(importer, port, layer);
    const char *system = find_network(importer, layer, rate, FALSE);
    g_autofree char *shown = wl_exact_rate(rate);
    if (!set_base(importer, system,
                  WL_NOTE(importer, "the nearest to %s at %s; it has whatever is not set here",
                          layer, shown),
                  error))
        return FALSE;
    if (!port->rate)
        wl_find(
            importer->findings, WL_ASSUMED,
            "the network is %s at %s, from the %s; add the output of ibstat, or choose one with "
            "--on",
            layer, shown,
            wl_match_rate(importer->adapters.match) ? "adapter's best rate"
                                                    : "little that is known of the adapter");
    write_adapter(importer, port, adapter_for(importer, importer->base, layer, rate), layer);
    write_link(importer, port, rate, link_rate_of(importer->base));
    return TRUE;
}

static gboolean replace_network(WlImporter *importer, const WlDevice *port, const char *layer,
                                GError **error)
{
    const char *system = find_network(importer, layer, port->rate, FALSE);
    g_autoptr(WlSettings) other = wl_settings_new(wl_system_table());
    if (!wl_settings_load(other, system, NULL, error))
        return FALSE;
    g_autofree char *seen = wl_exact_rate(port->rate);
    wl_find(importer->findings, WL_CONFLICT,
            "%s shows %s at %s, which takes the place of the base's link, %s", port->origin, layer,
            seen, text_of(importer->base, "fabric.link"));
    write_adapter(importer, port, adapter_for(importer, other, layer, port->rate), layer);
    wl_draft_set(importer->draft, "fabric.link", text_of(other, "fabric.link"), port->origin);
    wl_draft_set(importer->draft, "fabric.switch", text_of(other, "fabric.switch"),
                 "assumed: the usual one for that link");
    write_link(importer, port, port->rate, link_rate_of(other));
    return TRUE;
}

/* The user has named a network. Only an RDMA port's stated rate overrules that. */
static gboolean adjust_base(WlImporter *importer, const WlDevice *port, const char *layer,
                            GError **error)
{
    const char *given = base_layer(importer);
    gboolean is_plain = g_strcmp0(layer, WL_LAYER_ETHERNET) == 0;
    gboolean is_alike = !layer || (given ? strcmp(given, layer) == 0 : !is_plain);
    gboolean is_as_fast = fabs(port->rate - importer->link_rate) <= 0.02 * importer->link_rate;
    if (port->rate && layer && (is_alike ? !is_as_fast : !is_plain))
        return replace_network(importer, port, layer, error);
    if (!is_alike) {
        wl_find(importer->findings, is_plain ? WL_LEFT_OUT : WL_CONFLICT,
                "the %s ports of %s are not of the base's network, whose adapters are kept", layer,
                importer->adapters.source->path);
        g_ptr_array_set_size(importer->adapters.devices, 0);
        return TRUE;
    }
    WlRate most = wl_match_rate(importer->adapters.match);
    if (most && most < 0.98 * importer->link_rate && !port->rate)
        wl_find(importer->findings, WL_CONFLICT,
                "the adapter at %s is slower than the base's link, which is kept", port->origin);
    if (importer->adapters.match.is_sure)
        write_adapter(importer, port, text_of(importer->base, "node.nic"), layer ? layer : "");
    else
        importer->adapters.best = wl_import_parse_slot(text_of(importer->base, "node.nic.card"));
    if (port->rate)
        write_link(importer, port, importer->link_rate, importer->link_rate);
    return TRUE;
}

static void report_slow_port(WlImporter *importer, const WlDevice *port, const char *layer)
{
    WlRate most = wl_match_rate(importer->adapters.match);
    g_autofree char *seen = wl_exact_rate(port->rate);
    g_autofree char *possible = wl_exact_rate(most);
    if (port->rate && port->rate < 0.7 * most && g_strcmp0(layer, WL_LAYER_ETHERNET) != 0)
        wl_find(importer->findings, WL_SLOW,
                "%s runs at %s, and such an adapter can reach %s; if this one is not a slower "
                "model, look at its cable and switch",
                wl_device_label(port), seen, possible);
}

gboolean wl_import_network(WlImporter *importer, GError **error)
{
    const WlDevice *port = wl_import_choose_adapters(importer);
    importer->link_rate = link_rate_of(importer->base);
    if (!port) {
        gboolean is_started = start_without_ports(importer, error);
        importer->link_rate = link_rate_of(importer->base);
        return is_started;
    }
    importer->adapters.match = wl_import_match_adapter(importer, port);
    const char *layer = wl_import_layer(importer, port);
    report_slow_port(importer, port, layer);
    if (!(importer->has_given_base
              ? adjust_base(importer, port, layer, error)
              : choose_base(importer, port, layer ? layer : WL_LAYER_INFINIBAND, error)))
        return FALSE;
    if (importer->adapter_part)
        widen_slot(importer);
    wl_import_write_cards(importer);
    return TRUE;
}
