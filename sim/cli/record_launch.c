#include "cli/record_launch.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "workload/recording_format.h"

#define PRELOAD "LD_PRELOAD"
#define OPEN_MPI_LIST "OMPI_MCA_mca_base_env_list"

enum { SIGNALLED = 128, MOST_LINKS = 40 };

char *wl_record_folder(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *beside = g_build_filename(self ? self : ".", "../../lib/wirelag", NULL);
    const char *chosen = g_getenv("WIRELAG_RECORDER");
    return g_canonicalize_filename(chosen && *chosen ? chosen : beside, NULL);
}

char *wl_record_find_library(GError **error)
{
    g_autofree char *folder = wl_record_folder();
    g_autofree char *library = g_build_filename(folder, "libwirelag-record.so", NULL);
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR))
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "%s is missing, as it is built only where there is an MPI; run `make -f "
                     "sim/record/record.mk MPICC=mpicc` in wirelag's source, and set "
                     "WIRELAG_RECORDER to the folder that holds it",
                     library);
    else if (strpbrk(library, " :"))
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "%s: " PRELOAD " cannot hold a space or a colon; copy that folder to a path "
                     "with neither, and set WIRELAG_RECORDER to it",
                     library);
    else
        return g_steal_pointer(&library);
    return NULL;
}

/* Open MPI's launcher gives other nodes only the variables that it is told to. */
static gboolean is_open_mpi_launcher(const char *program)
{
    g_autofree char *path = g_strdup(program);
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *target = g_file_read_link(path, NULL);
        if (!target)
            break;
        g_autofree char *link = g_canonicalize_filename(path, NULL);
        g_autofree char *link_folder = g_path_get_dirname(link);
        g_free(path);
        path = g_canonicalize_filename(target, link_folder);
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sibling = g_build_filename(folder, "ompi_info", NULL);
    return strcmp(name, "orterun") == 0 ||
           (strcmp(name, "mpirun") == 0 && g_file_test(sibling, G_FILE_TEST_EXISTS));
}

/* It takes -x for each of the programs that colons separate. */
static GStrv list_words(char **command, gboolean exports)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = command; *word; word++) {
        g_strv_builder_add(words, *word);
        if (exports && (word == command || strcmp(*word, ":") == 0))
            g_strv_builder_add_many(words, "-x", PRELOAD, "-x", WL_RECORDING_FOLDER_VARIABLE, "-x",
                                    WL_RECORDING_RUN_VARIABLE, NULL);
    }
    return g_strv_builder_end(words);
}

static GStrv append_to(GStrv environment, const char *name, const char *separator, const char *more)
{
    const char *before = g_environ_getenv(environment, name);
    g_autofree char *value =
        before && *before ? g_strconcat(before, separator, more, NULL) : g_strdup(more);
    return g_environ_setenv(environment, name, value, TRUE);
}

static GStrv list_variables(const char *library, const char *folder)
{
    g_autofree char *run = g_uuid_string_random();
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    GStrv environment = append_to(g_get_environ(), PRELOAD, ":", library);
    environment = g_environ_setenv(environment, WL_RECORDING_FOLDER_VARIABLE, whole, TRUE);
    environment = g_environ_setenv(environment, WL_RECORDING_RUN_VARIABLE, run, TRUE);
    if (g_getenv(OPEN_MPI_LIST))
        environment =
            append_to(environment, OPEN_MPI_LIST, ";",
                      PRELOAD ";" WL_RECORDING_FOLDER_VARIABLE ";" WL_RECORDING_RUN_VARIABLE);
    return environment;
}

/* Passes on the signals that a process sends us. A terminal's reach the command by themselves. */
static int wait_for(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number > 0 && number != SIGCHLD && info.si_code == SI_USER)
            kill(child, number);
    }
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

gboolean wl_record_launch(const char *program, char **command, const char *library,
                          const char *folder, int *status, GError **error)
{
    static const int watched[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    /* Open MPI refuses -x beside its other way of listing variables. */
    gboolean has_list = g_getenv(OPEN_MPI_LIST) ||
                        g_strv_contains((const char *const *)command, "mca_base_env_list");
    g_auto(GStrv) words = list_words(command, !has_list && is_open_mpi_launcher(program));
    g_auto(GStrv) environment = list_variables(library, folder);
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (gsize i = 0; i < G_N_ELEMENTS(watched); i++)
        sigaddset(&signals, watched[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int failure = posix_spawn(&child, program, NULL, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        *status = wait_for(child, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !failure || wl_refuse(error,
                                 "cannot run %s: %s; give a program, or a script that "
                                 "starts with #!",
                                 program, g_strerror(failure));
}
