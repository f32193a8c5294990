/* Open MPI's collective component, tuned: its numbered algorithms and its rules files. */
#pragma once
#include "study/env/translation.h"

enum {
    WL_TAKES_SEGMENT = 1,
    WL_TAKES_FANOUT = 2,
    WL_TAKES_RADIX = 4,
    WL_TAKES_WINDOW = 8,
    WL_ONLY_IN_4 = 16,
    WL_ONLY_TWO_RANKS = 32,
};

typedef struct {
    WlCollective collective;
    int number;
    const char *name;   /* Open MPI's */
    const char *choice; /* ours */
    guint traits;
} WlOpenmpiAlgorithm;

typedef struct {
    gint64 segment, fanout, radix, window;
} WlOpenmpiParameters;

#define WL_OPENMPI_RADIX 4 /* of the k-nomial broadcast, unless a variable changes it */

/* `version` is 1 or 4 throughout. The algorithms are numbered from 1; NULL past the last. */
const WlOpenmpiAlgorithm *wl_openmpi_algorithm(int version, WlCollective collective, gint64 number);

/* Refuses a value, and lists the collective's algorithms. Returns FALSE. */
gboolean wl_openmpi_refuse_algorithm(int version, WlCollective collective, const char *value,
                                     GError **error);

/* In the language of rules. */
char *wl_openmpi_choice(const WlOpenmpiAlgorithm *algorithm, const WlOpenmpiParameters *parameters);

/* A collective's number in a rules file. */
int wl_openmpi_collective_id(int version, WlCollective collective);

/* The size that a rules file compares, for a call of that many bytes (as in WlCall.block). */
WlBytes wl_openmpi_rule_size(int version, WlCollective collective, guint32 ranks, WlBytes bytes);

/* Appends a rules file's rules, each followed by "; ", to those of each collective. */
gboolean wl_openmpi_read_rules(WlTranslation *translation, const WlConfig *variable, gint64 radix,
                               GString *rules[WL_COLLECTIVES], GError **error);

static inline int wl_openmpi_version(const char *variables)
{
    return wl_library_reads(variables, "openmpi-1") ? 1 : 4;
}

/* Leaves *value alone if the variable is NULL. */
gboolean wl_openmpi_flag(const WlConfig *variable, gboolean *value, GError **error);

gboolean wl_openmpi_translate_tuned(WlTranslation *translation, GError **error);

/* The parameters of ob1's transports, given which of them are in use. */
gboolean wl_openmpi_translate_btls(WlTranslation *translation, GError **error);
