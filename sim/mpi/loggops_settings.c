#include "mpi/job.h"

#define AT(field) offsetof(WlLoggops, field)

static const WlSetting ROWS[] = {
    {"loggops.L", WL_SETTING_NUMBER, AT(L), "2500", 0, 1e11, .help = "Latency, in ns"},
    {"loggops.o", WL_SETTING_NUMBER, AT(o), "1500", 0, 1e11,
     .help = "CPU time for a message at each end, in ns"},
    {"loggops.g", WL_SETTING_NUMBER, AT(g), "1000", 0, 1e11,
     .help = "The NIC's time for a message, in ns"},
    {"loggops.G", WL_SETTING_NUMBER, AT(G), "6", 0, 1e9,
     .help = "The NIC's time for a byte, in ns"},
    {"loggops.O", WL_SETTING_NUMBER, AT(O), "0", 0, 1e9, .help = "CPU time for a byte, in ns"},
    {"loggops.S", WL_SETTING_BYTES, AT(S), "65535", 0, (double)WL_BYTES_LIMIT,
     .help = "The largest eager message"},
};

const WlSettingTable *wl_loggops_table(void)
{
    static const WlSettingTable table = {"loggops", "loggops.", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}
