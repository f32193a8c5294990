/* The settings that calibrate may fit, and which measurements and systems each concerns. */
#pragma once
#include "import/measurement.h"
#include "system/system.h"

/* What a point exercises, and then what a system is like. */
typedef enum {
    WL_TRAIT_INSIDE = 1 << 0,
    WL_TRAIT_BETWEEN = 1 << 1,
    WL_TRAIT_CROWD = 1 << 2, /* more than two ranks a node */
    WL_TRAIT_FAR = 1 << 3,   /* ranks on two sockets of a node */
    WL_TRAIT_GROUP = 1 << 4, /* no benchmark of pairs */
    WL_TRAIT_SUMS = 1 << 5,
    WL_TRAIT_DEVICE = 1 << 6,
    WL_TRAIT_LIBRARY = 1 << 7, /* it ran on the system's library, and not on bare verbs */

    WL_TRAIT_RDMA = 1 << 8,
    WL_TRAIT_TCP = 1 << 9,
    WL_TRAIT_PLAIN_NIC = 1 << 10, /* not an RDMA adapter that carries TCP */
    WL_TRAIT_IP_NIC = 1 << 11,
    WL_TRAIT_SHM = 1 << 12,
    WL_TRAIT_LOOPBACK = 1 << 13,
    WL_TRAIT_CACHES = 1 << 14,
    WL_TRAIT_CORES = 1 << 15, /* cores run the library, and not kernels */
    WL_TRAIT_KERNELS = 1 << 16,
} WlTrait;

#define WL_POINT_TRAITS (WL_TRAIT_RDMA - 1U)

guint32 wl_point_traits(const WlPoint *point, const WlSystem *system);
guint32 wl_system_traits(const WlSystem *system);

/* A quantity. Its cost is its value, or for a rate or an efficiency the inverse, so that a
 * predicted time is nearly a sum of costs. */
typedef struct {
    const char *key;
    guint32 traits;      /* that a point and the system must have between them for it to matter */
    double sigma;        /* of the prior for ln(cost + floor) */
    double floor;        /* in picoseconds, or those a byte; it lets a cost of 0 move */
    const char *advice;  /* the benchmark that would determine it */
    const char *follows; /* the key of an earlier one, whose change moves this one's prior too */
    gboolean is_inverse; /* of a plain number */
    gboolean is_small;   /* so that its benchmark may leave it loose, and no other does better */
} WlQuantityRule;

/* A size at which the protocol changes, or else a choice among values. */
typedef struct {
    const char *key;
    guint32 traits;
    double penalty;    /* in chi-squared, for leaving the catalogue's value */
    WlBytes low, high; /* of a size */
    const char *const *values;
    gboolean scales; /* it multiplies the costs, and so their slopes */
} WlSwitchRule;

/* Each ends with a row whose key is NULL. A key may have several rows. */
const WlQuantityRule *wl_quantity_rules(void);
const WlSwitchRule *wl_switch_rules(void);
