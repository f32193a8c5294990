/* What the families share while they turn variables into one machine's settings. */
#pragma once
#include "base/text.h"
#include "study/env/environment.h"
#include "system/system.h"

struct WlTranslation {
    GPtrArray *unread; /* the variables that no family has taken yet */
    GPtrArray *given;  /* the settings that the user gave by name */
    WlSettings *settings;
    WlSystem system; /* the settings' values, kept up to date */
    GArray *limits;
    GPtrArray *warnings;
};

extern const WlFamily wl_openmpi_family, wl_intel_family, wl_mpich_family, wl_ofi_family,
    wl_ucx_family, wl_nccl_family;

/* A variable, or NULL if it is not set. The caller now answers for it: it uses it, or warns. */
const WlConfig *wl_env_take(WlTranslation *translation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets a setting on behalf of a variable. Refuses to overrule the user's own value for it. */
gboolean wl_env_set(WlTranslation *translation, const WlConfig *cause, const char *key,
                    const char *value, GError **error);
gboolean wl_env_set_number(WlTranslation *translation, const WlConfig *cause, const char *key,
                           gint64 value, GError **error);
gboolean wl_env_override(WlTranslation *translation, const WlConfig *cause, WlCollective collective,
                         const char *rules, GError **error);

/* A new variable that stands for one or both as a cause. `second` may be NULL. */
WlConfig *wl_env_join(const WlConfig *first, const char *joint, const WlConfig *second);

/* An algorithm that divides the vector among the ranks falls back, as in Open MPI, to a linear one
 * if there are too few elements. Other libraries' rules add this test, "" or " and ...", so that
 * such a call goes to their own default. */
const char *wl_env_enough_elements(const char *choice);

/* Whether a part, such as mpi.rdma, is the named one or has it among its bases. */
gboolean wl_env_part_is(const WlTranslation *translation, const char *key, const char *name);

/* Replaces a part, unless it is that one already. */
gboolean wl_env_use_part(WlTranslation *translation, const WlConfig *cause, const char *key,
                         const char *name, GError **error);

/* Sends traffic between nodes by TCP, through that layer; NULL keeps the library's own. */
gboolean wl_env_use_tcp(WlTranslation *translation, const WlConfig *cause, const char *layer,
                        GError **error);

static inline gboolean wl_env_has_rdma(const WlTranslation *translation)
{
    return translation->system.node.nic.transport == WL_NIC_RDMA;
}

/* Whether it has the connections that openib, UCX and libfabric's verbs provider need. */
gboolean wl_env_has_verbs(const WlTranslation *translation);

/* Whether traffic between nodes goes by RDMA, as the settings now stand. */
static inline gboolean wl_env_uses_rdma(const WlTranslation *translation)
{
    return wl_env_has_rdma(translation) && translation->system.mpi.transport != WL_TRANSPORT_TCP &&
           translation->system.mpi.network == WL_NETWORK_FABRIC;
}

static inline gboolean wl_env_runs_over_ucx(const WlTranslation *translation)
{
    return wl_env_part_is(translation, wl_env_uses_rdma(translation) ? "mpi.rdma" : "mpi.tcp",
                          "ucx");
}

static inline gboolean wl_env_reads(const WlTranslation *translation, const char *key)
{
    return wl_library_reads(translation->system.mpi.variables, key);
}

/* The text goes on from the variable's name. */
void wl_env_warn(WlTranslation *translation, const WlConfig *variable, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Warns if a file of the user's has the value `held` for a key, which the variable would undo on a
 * real machine. Returns whether it has. */
gboolean wl_env_warn_if_held(WlTranslation *translation, const WlConfig *variable, const char *key,
                             const char *held);
#define WL_ENV_HELD_TO_TCP "the system's file keeps it to TCP; add --set mpi.transport=auto"

/* Warns that a variable, if it is set, has no effect. The reason goes on from those words. */
void wl_env_idle(WlTranslation *translation, const WlConfig *variable, const char *reason);

/* Takes every variable whose name starts so, and warns likewise. */
void wl_env_idle_all(WlTranslation *translation, const char *prefix, const char *reason);

/* Adds a limit, whose reason goes on from the variable and its value. */
void wl_env_limit(WlTranslation *translation, const WlConfig *cause, WlLimit limit,
                  const char *reason);
void wl_env_limit_to_one_node(WlTranslation *translation, const WlConfig *cause, const char *cure);

/* Refuses a word of a variable's value, and lists the good ones. Returns FALSE. */
gboolean wl_env_refuse_word(const WlConfig *variable, const char *word, const char *const *good,
                            GError **error);

/* Sets *index to a word's place among the good ones, ignoring letter case, or refuses it. */
gboolean wl_env_choose(const WlConfig *variable, const char *word, const char *const *good,
                       int *index, GError **error);

/* Leaves *value alone if the variable is NULL. */
gboolean wl_env_number(const WlConfig *variable, gint64 low, gint64 high, gint64 *value,
                       GError **error);

/* A number of bytes, with an optional K, M, G or T. */
gboolean wl_env_size(const WlConfig *variable, const char *text, WlBytes *bytes, GError **error);

/* Reads "a,b" or "^a,b" as a bit for each of at most 64 names: those that it allows. */
gboolean wl_env_list(const WlConfig *variable, const char *text, const char *const *names,
                     guint64 *allowed, GError **error);
