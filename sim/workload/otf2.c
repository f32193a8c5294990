/* An OTF2 archive, as Score-P writes it: NAME.otf2 is the anchor, NAME.def the definitions, and
 * NAME/LOCATION.evt each thread's events. */
#include <string.h>

#include "base/error.h"
#include "workload/otf2_archive.h"

/* The anchor of the archive that a file belongs to, or NULL. */
static char *anchor_of(const char *path)
{
    if (g_str_has_suffix(path, ".otf2"))
        return g_strdup(path);
    if (!g_str_has_suffix(path, ".def") && !g_str_has_suffix(path, ".evt"))
        return NULL;
    /* The global definitions lie beside a folder of their name; a location's lie in it. */
    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(".def"));
    g_autofree char *beside = g_strconcat(stem, ".otf2", NULL);
    if (g_file_test(beside, G_FILE_TEST_IS_REGULAR) || g_file_test(stem, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&beside);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    return g_strconcat(folder, ".otf2", NULL);
}

static WlWorkload *read_otf2(const char *path, GError **error)
{
    g_autofree char *anchor = anchor_of(path);
#ifdef WL_WITHOUT_OTF2
    wl_error_set(
        error, WL_ERROR_ENVIRONMENT,
        "%s: this wirelag was built without OTF2; install OTF2 3.0 or later, and build again",
        anchor);
    return NULL;
#else
    return wl_otf2_archive_read(anchor, error);
#endif
}

static WlTraceRole recognise(const WlTraceSample *sample)
{
    g_autofree char *anchor = anchor_of(sample->path);
    return !anchor                             ? WL_TRACE_FOREIGN
           : strcmp(anchor, sample->path) == 0 ? WL_TRACE_WHOLE
                                               : WL_TRACE_PIECE;
}

const WlTraceFormat wl_otf2_format = {"OTF2", recognise, read_otf2};
