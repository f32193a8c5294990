/* The library that is preloaded. It links no MPI and does nothing until a process calls MPI, so it
 * is harmless in launchers and shells. After MPI_Init it loads the recorder that was built for the
 * ABI of the MPI in use.
 *
 * It defines PMPI_NAME as well as MPI_NAME, because that is what the Fortran bindings call: so
 * Fortran needs no wrappers of its own. Calls made from within a call go straight through. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/functions.h"
#include "workload/recording_format.h"

enum { USUAL, LARGE, FORMS, LONGEST_NAME = 64, LONGEST_VERSION = 16384 };

/* An interposed function has no argument to carry state in, so it has to be static. */
static struct {
    pthread_once_t once;
    void *mpi;
    WlAnyFunction *real[WL_MPI_FUNCTIONS][FORMS];
    WlAnyFunction *wrappers[WL_MPI_FUNCTIONS][FORMS];
    const WlRecorderHooks *hooks;
    atomic_bool recording;
} preload = {.once = PTHREAD_ONCE_INIT};

static _Thread_local bool inside __attribute__((tls_model("initial-exec")));

static WlAnyFunction *find_function(void *library, const char *prefix, WlMpiFunction function,
                                    int form)
{
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "%s%s%s", prefix, wl_function_name(function),
                   form == LARGE ? "_c" : "");
    void *address = dlsym(library, name);
    WlAnyFunction *found = NULL;
    memcpy(&found, &address, sizeof found);
    return found;
}

/* The other library that defines a symbol, even one that the program opened privately, as Python
 * does. Its symbols become global, for the recorder to use. */
static void *open_definer(const char *symbol)
{
    Dl_info own;
    struct link_map *map = NULL;
    if (!dladdr(&preload, &own) || dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &map) != 0)
        return NULL;
    for (; map; map = map->l_next) {
        void *library = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        void *address = library ? dlsym(library, symbol) : NULL;
        Dl_info found;
        if (address && dladdr(address, &found) && found.dli_fbase != own.dli_fbase &&
            strcmp(found.dli_fname, map->l_name) == 0)
            return dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
        if (library)
            dlclose(library);
    }
    return NULL;
}

static void find_mpi(void)
{
    preload.mpi = open_definer("PMPI_Init");
    const char *prefix = preload.mpi ? "P" : "";
    if (!preload.mpi)
        preload.mpi = open_definer("MPI_Init"); /* a serial stand-in */
    for (WlMpiFunction function = 0; preload.mpi && function < WL_MPI_FUNCTIONS; function++)
        for (int form = 0; form < FORMS; form++)
            preload.real[function][form] = find_function(preload.mpi, prefix, function, form);
}

static WlAnyFunction *real_function(WlMpiFunction function, int form)
{
    pthread_once(&preload.once, find_mpi);
    if (!preload.real[function][form]) {
        (void)fprintf(stderr, "wirelag: the program calls %s%s, which its MPI library lacks\n",
                      wl_function_name(function), form == LARGE ? "_c" : "");
        abort();
    }
    return preload.real[function][form];
}

static const char *abi_in_use(void)
{
    if (dlsym(preload.mpi, "ompi_mpi_comm_world"))
        return "openmpi";
    void *address = dlsym(preload.mpi, "PMPI_Get_library_version");
    int (*get_version)(char *, int *) = NULL;
    memcpy(&get_version, &address, sizeof get_version);
    char version[LONGEST_VERSION] = "";
    int length = 0;
    if (get_version)
        get_version(version, &length);
    return strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel")
               ? "mpich"
               : NULL;
}

static void *open_recorder(void)
{
    const char *abi = abi_in_use();
    Dl_info own;
    if (!abi || !dladdr(&preload, &own)) {
        (void)fputs("wirelag: not recording: the program's MPI has neither Open MPI's ABI nor "
                    "MPICH's\n",
                    stderr);
        return NULL;
    }
    const char *slash = strrchr(own.dli_fname, '/');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*srecorder-%s.so",
                   slash ? (int)(slash + 1 - own.dli_fname) : 0, own.dli_fname, abi);
    void *recorder = dlopen(path, RTLD_LAZY);
    if (!recorder)
        (void)fprintf(stderr,
                      "wirelag: not recording: %s; build the recorder for the program's MPI with "
                      "`make -f sim/record/record.mk MPICC=mpicc`\n",
                      dlerror());
    return recorder;
}

static void start_recording(void)
{
    const char *folder = getenv(WL_RECORDING_FOLDER_VARIABLE);
    if (!folder || !*folder) {
        (void)fputs("wirelag: not recording: set " WL_RECORDING_FOLDER_VARIABLE
                    " to the trace's folder\n",
                    stderr);
        return;
    }
    void *recorder = open_recorder();
    preload.hooks = recorder ? dlsym(recorder, "wl_recorder_hooks") : NULL;
    if (!preload.hooks)
        return;
    for (WlMpiFunction function = 0; function < WL_MPI_FUNCTIONS; function++)
        for (int form = 0; form < FORMS; form++)
            preload.wrappers[function][form] = find_function(recorder, "wl_", function, form);
    preload.recording = preload.hooks->start(folder);
}

static int record(WlMpiFunction function, int form, WL_WORDS)
{
    WlAnyFunction *real = real_function(function, form);
    if (inside || !preload.recording)
        return real(WL_SAME_WORDS);
    WlAnyFunction *wrapper = preload.wrappers[function][form];
    inside = true;
    int result =
        wrapper ? wrapper(WL_SAME_WORDS) : preload.hooks->skip(function, real, WL_SAME_WORDS);
    inside = false;
    return result;
}

static int hide(WlMpiFunction function, int form, WL_WORDS)
{
    bool was_inside = inside;
    inside = true;
    int result = real_function(function, form)(WL_SAME_WORDS);
    inside = was_inside;
    return result;
}

static int begin(WlMpiFunction function, int form, WL_WORDS)
{
    int result = hide(function, form, WL_SAME_WORDS);
    if (result == 0 && !inside && !preload.hooks)
        start_recording();
    return result;
}

static int end(WlMpiFunction function, int form, WL_WORDS)
{
    /* Still being inside means that an error handler jumped out of a call, and hid all since. */
    if (atomic_exchange(&preload.recording, false))
        preload.hooks->stop(function == WL_MPI_Finalize && !inside);
    return hide(function, form, WL_SAME_WORDS);
}

#define DEFINE(symbol, how, function, form)                                                        \
    WL_EXPORT WlAnyFunction symbol;                                                                \
    WL_EXPORT WlAnyFunction P##symbol __attribute__((alias(#symbol)));                             \
    int symbol(WL_WORDS)                                                                           \
    {                                                                                              \
        return how(function, form, WL_SAME_WORDS);                                                 \
    }
#define RECORD(name) DEFINE(MPI_##name, record, WL_MPI_##name, USUAL)
#define RECORD_BOTH(name) RECORD(name) DEFINE(MPI_##name##_c, record, WL_MPI_##name, LARGE)
#define HIDE(name) DEFINE(MPI_##name, hide, WL_MPI_##name, USUAL)
#define HIDE_BOTH(name) HIDE(name) DEFINE(MPI_##name##_c, hide, WL_MPI_##name, LARGE)

DEFINE(MPI_Init, begin, WL_MPI_Init, USUAL)
DEFINE(MPI_Init_thread, begin, WL_MPI_Init_thread, USUAL)
DEFINE(MPI_Finalize, end, WL_MPI_Finalize, USUAL)
DEFINE(MPI_Abort, end, WL_MPI_Abort, USUAL)
WL_RECORDED_FUNCTIONS(RECORD)
WL_RECORDED_SIZED_FUNCTIONS(RECORD_BOTH)
WL_SKIPPED_FUNCTIONS(RECORD)
WL_SKIPPED_SIZED_FUNCTIONS(RECORD_BOTH)
WL_FILE_FUNCTIONS(HIDE)
WL_FILE_SIZED_FUNCTIONS(HIDE_BOTH)
