/* Each parser, as a function of bytes. libFuzzer calls them through main.c, and the unit tests with
 * the inputs in found/, which once showed a fault. None simulates, or starts a program. */
#pragma once
#include <glib.h>

typedef struct {
    const char *folder; /* empty, for the input's files */
    const guint8 *bytes;
    gsize length;
    char *text; /* the same bytes, and a NUL */
} FuzzInput;

typedef struct {
    const char *name;
    gboolean (*read)(const FuzzInput *input, GError **error);
} FuzzTarget;

/* It ends with a NULL name. */
extern const FuzzTarget FUZZ_TARGETS[];

/* Aborts unless the target accepts the bytes, or refuses them with an error of ours. Returns which,
 * and leaves the folder empty. */
gboolean fuzz_try(const FuzzTarget *target, const char *folder, const guint8 *bytes, gsize length);
