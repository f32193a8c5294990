/* What a user asks for, as text: the options of a command line, or the same from a scenario file.
 */
#pragma once
#include "base/settings.h"

typedef enum {
    WL_OPTION_BENCH,
    WL_OPTION_REPLAY,
    WL_OPTION_PART,
    WL_OPTION_ON,
    WL_OPTION_LOGGOPS,
    WL_OPTION_MPI,
    WL_OPTION_ENV,
    WL_OPTION_ENV_FILE,
    WL_OPTION_NODES,
    WL_OPTION_PPN,
    WL_OPTION_PLACEMENT,
    WL_OPTION_WINDOW,
    WL_OPTION_SIZES,
    WL_OPTION_ITERATIONS,
    WL_OPTION_LOAD,
    WL_OPTION_MODEL,
    WL_OPTION_ALGORITHM,
    WL_OPTION_PROGRESS,
    WL_OPTION_MEMORY,
    WL_OPTION_PATH,
    WL_OPTION_SUITE,
    WL_OPTION_SET,
    WL_OPTION_VARY,
    WL_OPTION_SEED,
    WL_OPTION_PER_RANK,
    WL_OPTION_PAIRS,
    WL_OPTION_FABRIC,
    WL_OPTION_COST,
    WL_OPTION_BUDGET,
    WL_OPTION_DEADLINE,
    WL_OPTION_GOAL,
    WL_OPTION_QUOTE,
    WL_OPTION_LIFETIME,
    WL_OPTION_ELECTRICITY,
    WL_OPTION_UTILISATION,
    WL_OPTION_REPEAT,
    WL_OPTION_MARGIN,
    WL_OPTION_RECORDINGS,
    WL_OPTION_FIT,
    WL_OPTION_SIZED_FOR,
    WL_OPTION_SENSITIVITY,
    WL_OPTION_WEIGHTS,
    WL_OPTIONS,
} WlOption;

/* The options from here on ask for a decision (study/decide/), and no study takes them. */
#define WL_FIRST_DECISION_OPTION WL_OPTION_COST

typedef enum {
    WL_TAKES_ONE,
    WL_TAKES_LIST,    /* separated by commas, or repeated */
    WL_TAKES_SEVERAL, /* repeated; a value may hold commas */
    WL_TAKES_NOTHING, /* in a scenario, true or false */
} WlOptionShape;

typedef struct {
    const char *name;
    WlOptionShape shape;
    const char *argument;
    const char *help;
    const char *key; /* the setting that it stands for, or NULL */
} WlOptionInfo;

const WlOptionInfo *wl_option_info(WlOption option);

typedef struct {
    GPtrArray *values[WL_OPTIONS]; /* WlConfig, in the order given */
    char *description;             /* of a scenario */
    guint threads;                 /* that may plan it and report on it; 0 is one */
    /* From a caller of the library, who keeps them. Either may be NULL. */
    struct {
        const WlSettings *system;    /* what `on` names, already read */
        const GPtrArray *algorithms; /* WlAlgorithm, beside those in the table */
    } lent;
} WlRequest;

WlRequest *wl_request_new(void);
void wl_request_free(WlRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlRequest, wl_request_free)

/* Adds an option from the command line. */
gboolean wl_request_add(WlRequest *request, WlOption option, const char *text, GError **error);

/* Adds one from a file. For `on` and `load`, a group with a name describes the thing in place: its
 * value's text is that name, and its children are the other members. */
gboolean wl_request_add_value(WlRequest *request, WlOption option, const WlConfig *source,
                              GError **error);

/* Lays another request over this one. Each of its options replaces this one's, and bench and replay
 * replace each other, as do on and loggops. But set, vary and env replace only the keys that they
 * name, in either spelling where an option stands for a key, and env-file and quote add. */
void wl_request_overlay(WlRequest *request, const WlRequest *over);

/* The same for the options in a group of a scenario. There, false or an empty list removes an
 * option. The members named in `others` (NULL-terminated) are the caller's to read. */
gboolean wl_request_read(WlRequest *request, const WlConfig *group, const char *const *others,
                         GError **error);

/* Whether laying `over` on the request would change that option. */
gboolean wl_request_is_changed(const WlRequest *request, const WlRequest *over, WlOption option);

/* Whether it would replace a value of that option, and not merely add one. */
gboolean wl_request_is_replaced(const WlRequest *request, const WlRequest *over, WlOption option);

/* Refuses a list that alone would give a study too many runs, before it is made. */
gboolean wl_request_check_values(guint count, GError **error);

/* An option's first value, or NULL. */
static inline const WlConfig *wl_request_first(const WlRequest *request, WlOption option)
{
    return request->values[option]->len ? request->values[option]->pdata[0] : NULL;
}

/* Whether one of that option's values gives the setting of exactly that key. */
gboolean wl_request_assigns(const WlRequest *request, WlOption option, const char *key);

/* Whether two values were written in one file, or both on the command line. */
gboolean wl_request_same_source(const WlConfig *one, const WlConfig *other);

/* A value with the same origin as another. */
WlConfig *wl_request_derive(const WlConfig *source, const char *name, const char *text);

/* The reason goes on from the option's name: "is for traces". */
gboolean wl_request_refuse_if_given(const WlRequest *request, WlOption option, const char *reason,
                                    GError **error);
