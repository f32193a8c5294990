/* The faults that make a machine slower than its model, each as the options that simulate it. */
#pragma once
#include "import/measurement.h"
#include "system/system.h"

/* A machine, and the points that were measured on it. */
typedef struct {
    const WlSystem *system;
    const WlPoint *points;
    guint count;
} WlPatient;

/* One form or degree of a fault. */
typedef struct {
    char *options;         /* as on a command line */
    char *words;           /* for people: "pcie4-x4" */
    const char *benchmark; /* the only one that it touches, or NULL */
} WlVariant;

/* A fault that comes in any degree from `mild` to `severe`. */
typedef struct {
    const char *key; /* NULL if there is none */
    WlQuantity quantity;
    double mild, severe;
    const char *with; /* the options without which the key has no effect, or NULL */
} WlDegrees;

#define WL_MOST_DEGREES 2

typedef struct {
    const char *name;
    const char *description;
    const char *needs; /* the measurement without which it cannot show */
    gboolean (*touches)(const WlPoint *point);
    /* Appends to an array from wl_variants_new(), the likeliest first. */
    void (*list)(const WlPatient *patient, GArray *variants);
    void (*list_degrees)(const WlPatient *patient,
                         WlDegrees degrees[WL_MOST_DEGREES]); /* or NULL */
    gboolean is_random; /* so that a point takes long to simulate */
} WlFault;

/* NULL past the last. */
const WlFault *wl_fault_at(gsize index);

GArray *wl_variants_new(void);
void wl_variants_add(GArray *variants, const char *benchmark, const char *words, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

/* A command for the real machine, and what in its output confirms the fault. */
typedef struct {
    const char *command, *sign;
} WlCheck;

WlCheck wl_fault_check(const WlFault *fault, const WlPatient *patient);

/* Whether the library that ran the points reads that family of variables, such as "ucx". */
gboolean wl_patient_reads(const WlPatient *patient, const char *family);
