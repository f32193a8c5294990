/* CUDA's samples bandwidthTest and p2pBandwidthLatencyTest.
 *
 * bandwidthTest's MB are 2^20 bytes and its GB 10^9. With several devices it tries one after
 * another, and prints the sum of their rates. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/measurement/reading.h"

typedef struct {
    const char *direction; /* "H2D", "D2H" or "D2D" */
    gboolean is_pageable;
    double devices, unit;
} Copies;

static gboolean starts_copies(WlReading *reading)
{
    return wl_reading_has(reading, "[CUDA Bandwidth Test]") ||
           wl_reading_has(reading, "bandwidthTest-") || wl_reading_has(reading, " Device(s)");
}

static void add_copy(WlReading *reading, const Copies *copies, double bytes, const char *rate)
{
    WlPoint like = {.test = *copies->direction == 'H' ? "bandwidthTest H2D" : "bandwidthTest D2H",
                    .suite = "osu",
                    .nodes = 1,
                    .ppn = 1};
    if (strcmp(copies->direction, "D2D") == 0)
        like.test = "bandwidthTest's copies inside a device";
    else if (copies->is_pageable)
        like.test = "bandwidthTest's copies of pageable memory";
    else
        like.benchmark = *copies->direction == 'H' ? "to-device" : "from-device";
    wl_rows_begin(reading, like, WL_RANKS_FIRST, (WlJobFacts){0});
    wl_rows_add_rate(reading, bytes, wl_text_number(rate) * copies->unit / copies->devices, 1,
                     wl_text_rounding(rate));
}

static void read_copies(WlReading *reading)
{
    Copies copies = {0};
    while (wl_reading_next(reading)) {
        g_auto(GStrv) heading = wl_reading_match(
            reading, "(Host|Device) to (Host|Device) Bandwidth, (\\d+) Dev", reading->line);
        g_auto(GStrv) row = wl_reading_match(reading,
                                             "bandwidthTest-(.2.)(-Paged)?.*Bandwidth = (\\S+) "
                                             "(.)B/s.*Size = (\\d+) .*NumDevsUsed = (\\d+)",
                                             reading->line);
        if (heading) {
            const char direction[] = {g_ascii_toupper(*heading[1]), '2',
                                      g_ascii_toupper(*heading[2]), '\0'};
            copies = (Copies){g_intern_string(direction), .devices = wl_text_number(heading[3])};
        } else if (row) {
            g_autofree char *direction = g_ascii_strup(row[1], -1);
            Copies own = {direction, *row[2] != '\0', wl_text_number(row[6]),
                          wl_text_is(row[4], "G") ? 1e9 : 1 << 20};
            add_copy(reading, &own, wl_text_number(row[5]), row[3]);
        } else if (wl_reading_has(reading, "PAGEABLE")) {
            copies.is_pageable = TRUE;
        } else if (wl_reading_has(reading, "Transfer Size")) {
            copies.unit = wl_reading_has(reading, "GB/s") ? 1e9 : 1 << 20;
        } else if (copies.direction && reading->words == 2 && wl_reading_has_numbers(reading, 2)) {
            add_copy(reading, &copies, reading->value[0], reading->word[1]);
        }
    }
}

static gboolean starts_peers(WlReading *reading)
{
    return wl_reading_has(reading, "P2P=") && wl_reading_has(reading, " Matrix");
}

static void add_peers(WlReading *reading, WlDirectKind kind)
{
    double unit = kind == WL_DIRECT_PEER_RATE ? 1e9 : (double)WL_MICROSECOND;
    for (guint i = 1; i < reading->words; i++)
        if (i - 1 != reading->value[0])
            wl_reading_add_direct(reading, kind, 1, 0, reading->value[i] * unit);
}

/* Of its matrices, those of one direction with peer access are used, without their diagonals. */
static void read_peers(WlReading *reading)
{
    WlDirectKind kind = WL_DIRECT_KINDS;
    while (wl_reading_next(reading)) {
        if (starts_peers(reading))
            kind = wl_reading_has(reading, "Unidirectional P2P=Enabled") ? WL_DIRECT_PEER_RATE
                   : wl_reading_has(reading, "P2P=Enabled Latency")      ? WL_DIRECT_PEER_LATENCY
                                                                         : WL_DIRECT_KINDS;
        if (wl_text_is(reading->word[0], "CPU"))
            kind = WL_DIRECT_KINDS;
        if (reading->words < 2 || !wl_reading_has_numbers(reading, reading->words))
            continue;
        if (kind == WL_DIRECT_KINDS)
            wl_reading_omit(reading, reading->number, 1,
                            "of matrices other than the two of one-way peer access");
        else
            add_peers(reading, kind);
    }
}

const WlDialect wl_cuda_dialect = {.starts = starts_copies, .read = read_copies};
const WlDialect wl_peer_dialect = {.starts = starts_peers, .read = read_peers};
