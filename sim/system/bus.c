#include "system/bus.h"

#include <math.h>

#include "base/error.h"

/* Peak rates are PCI-SIG's. The sustained share is an estimate: chipsets reached 50 to 92%. */
#define PARALLEL_BUS_EFFICIENCY 0.85
static const struct {
    const char *name;
    WlRate peak;
} PARALLEL_BUSES[] = {
    {"pci-32-33", 133e6}, {"pci-32-66", 266e6}, {"pci-64-33", 266e6},
    {"pci-64-66", 533e6}, {"pcix-66", 533e6},   {"pcix-100", 800e6},
    {"pcix-133", 1066e6}, {"pcix-266", 2133e6}, {"pcix-533", 4266e6},
};

/* By generation: one lane's bytes a second after line coding, and the internal delay, in symbol
 * times, of the PCI Express specification's formula for the acknowledgement interval. */
static const struct {
    WlRate lane;
    double ack_delay;
} GENERATIONS[] = {
    {2.5e9 / 10, 19},
    {5e9 / 10, 70},
    {8e9 / 8 * 128 / 130, 115},
    {16e9 / 8 * 128 / 130, 115},
    {32e9 / 8 * 128 / 130, 115},
};

static WlBus express_bus(gsize generation, int width, double payload)
{
    double ack_factor = width >= 16 ? 3.0 : width == 8 ? 2.5 : 1.4;
    if (payload > 256)
        ack_factor = width >= 16 ? 2.0 : 1.0;
    double interval =
        floor((payload + 28) * ack_factor / width + GENERATIONS[generation].ack_delay);
    double packets = GENERATIONS[generation].lane * width * (1 - 16 / interval - 4.0 / 1538);
    return (WlBus){packets * payload / (payload + 20), packets * payload / (payload + 24), FALSE};
}

gboolean wl_bus_parse(const char *slot, WlBytes payload, WlBus *bus, GError **error)
{
    if (g_ascii_strcasecmp(slot, "none") == 0) {
        *bus = (WlBus){INFINITY, INFINITY, FALSE};
        return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(PARALLEL_BUSES); i++) {
        if (g_ascii_strcasecmp(slot, PARALLEL_BUSES[i].name) == 0) {
            WlRate rate = PARALLEL_BUSES[i].peak * PARALLEL_BUS_EFFICIENCY;
            *bus = (WlBus){rate, rate, TRUE};
            return TRUE;
        }
    }
    for (gsize generation = 0; generation < G_N_ELEMENTS(GENERATIONS); generation++) {
        for (int width = 1; width <= 32; width *= 2) {
            char name[32];
            g_snprintf(name, sizeof name, "pcie%zu-x%d", generation + 1, width);
            if (g_ascii_strcasecmp(slot, name) == 0) {
                *bus = express_bus(generation, width, (double)payload);
                return TRUE;
            }
        }
    }
    return wl_refuse(error,
                     "unknown slot \"%.40s\"; write pcieG-xW (generation 1 to 5, width 1, 2, 4, 8, "
                     "16 or 32), pcix-133, pci-64-66 or none",
                     slot);
}
