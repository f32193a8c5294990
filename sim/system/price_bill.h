/* The parts of some nodes and of their share of the fabric, with what each costs. */
#pragma once
#include "system/cluster.h"

typedef struct {
    const char *name;  /* for people */
    const char *key;   /* the group of its settings */
    const char *model; /* or NULL */
    double count;      /* above 0; a share of the fabric need not be whole */
    WlCost each;
} WlItem;

enum { WL_MOST_ITEMS = 7 + WL_MOST_NODE_GROUPS };

typedef struct {
    guint32 length;
    WlItem items[WL_MOST_ITEMS];
    double usd, watts;
    guint32 first_year, last_year; /* of the prices that have one; 0 if none has */
} WlBill;

WlBill wl_bill(const WlCluster *cluster, guint32 nodes);
