/* The settings of how a node's cores pass data to each other, and those of a calibration. */
#include "system/rows.h"

#define FACTOR(key, field, fallback, low, text)                                                    \
    {                                                                                              \
        key, WL_SETTING_NUMBER, AT(node.caches.field), fallback, low, 100, .help = (text)          \
    }

static const WlSetting ROWS[] = {
    {"node.cpu.share_bandwidth", WL_SETTING_RATE, AT(node.caches.share_bandwidth), "0 B/s", 0, 1e15,
     .help = "The rate at which a core writes data for another, or reads what another wrote; 0 "
             "leaves caches out of messages"},
    {"node.cpu.cached_bandwidth", WL_SETTING_RATE, AT(node.caches.cached_bandwidth), "0 B/s", 0,
     1e15,
     .help = "The rate of a single copy from a buffer that is sent again unchanged, as in a "
             "ping-pong; 0 is copy_bandwidth"},
    COUNT("node.cpu.cache_cores", node.caches.cores, "auto", 1, 1024,
          "Cores that share one last-level cache; auto is the whole processor"),
    FACTOR("node.cpu.far_cache", far_cache, "1", 1,
           "How many times as long data takes from a core on another such cache"),
    FACTOR("node.cpu.far_socket", far_socket, "1", 1, "The same from another socket"),
    FACTOR("node.cpu.crowding", crowding, "0", 0,
           "The share that each doubling of a socket's ranks, from two, adds to those times"),
    FACTOR("node.cpu.copy_streams", copy_streams, "2", 1,
           "Bytes that cross the memory for each that a message copies past the caches"),
    FLAG("node.cpu.stand_in", node.caches.is_stand_in, "no",
         "Whether it stands for any processor, so that its memory bandwidth follows node.cores"),
    CHOICE("node.fits_job", node.caches.fits_job, "no", WORDS("no", "grow", "yes"),
           "For a node of unknown size: grow gives each rank a core, and with yes a job of over 16 "
           "ranks a node also fills it"),
    CHOICE("mpi.mapping", node.caches.mapping, "auto", WORDS("auto", "core", "socket", "spread"),
           "Whether ranks fill a socket before the next, alternate, or are spread in blocks; auto "
           "spreads more than two"),
    TIME("mpi.peer_overhead", node.caches.peer_overhead, "0",
         "CPU time that a send adds after one to another rank, as the peer's state is cold"),

    {"calibration.fitted", WL_SETTING_LIST, AT(calibration.fitted), "none",
     .help = "A receipt for each series of measurements that calibrate fitted"},
    {"calibration.residual", WL_SETTING_NUMBER, AT(calibration.residual), "0", 0, 1e3,
     .help = "The typical relative error that calibrate left in the fitted points"},
    {"calibration.parameters", WL_SETTING_LIST, AT(calibration.parameters), "none",
     .help = "The settings that calibrate fitted, with their uncertainties"},
};

const WlRows wl_caches_rows = {ROWS, G_N_ELEMENTS(ROWS)};
