#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "base/error.h"

enum { KIB = 1024, TELLING_GROWTH = 1 << 20, RESERVE = 48 << 20 };

static _Thread_local WlMemoryGuard *own_guard; /* NOLINT: see memory.h */

static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The number after a label that begins a line; NAN if there is none. */
static double number_after(const char *text, const char *label)
{
    while (text && !g_str_has_prefix(text, label)) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    char *end = NULL;
    double number = text ? g_ascii_strtod(text + strlen(label), &end) : 0;
    return text && end > text + strlen(label) ? number : (double)NAN;
}

static double number_in(const char *folder, const char *name, const char *label)
{
    g_autofree char *text = read_file(folder, name);
    return number_after(text, label);
}

static void narrow(WlMemoryRoom *room, double bytes, const char *limit)
{
    if (bytes < room->bytes)
        *room = (WlMemoryRoom){MAX(bytes, 0), limit};
}

static const struct {
    const char *mark; /* in /proc/self/cgroup, before the group's path */
    const char *mount, *most, *used, *cached[2];
} CGROUPS[] = {
    {"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", {"inactive_file ", "active_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "/memory.limit_in_bytes",
     "/memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

/* Any group above the process's own may have the limit, as a Slurm job has for its steps. Cached
 * files count as used there, and give way. */
static void narrow_to_groups(WlMemoryRoom *room, const char *root, gsize version, const char *list)
{
    const char *found = strstr(list, CGROUPS[version].mark);
    if (!found)
        return;
    found += strlen(CGROUPS[version].mark);
    g_autofree char *path = g_strndup(found, strcspn(found, "\n"));
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(root, CGROUPS[version].mount, path, NULL);
        double left = number_in(folder, CGROUPS[version].most, "");
        if (isnan(left))
            continue;
        left -= number_in(folder, CGROUPS[version].used, "");
        for (gsize i = 0; i < 2; i++)
            left += fmax(0, number_in(folder, "/memory.stat", CGROUPS[version].cached[i]));
        narrow(room, left, "the limit of this job or container");
    }
}

static void narrow_to_limit(WlMemoryRoom *room, int resource, double used, const char *name)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        narrow(room, (double)limit.rlim_cur - fmax(0, used), name);
}

WlMemoryRoom wl_memory_room(const char *root)
{
    WlMemoryRoom room = {INFINITY, NULL};
    g_autofree char *machine = read_file(root, "/proc/meminfo");
    narrow(&room,
           KIB * (number_after(machine, "MemAvailable:") +
                  fmax(0, number_after(machine, "SwapFree:"))),
           "this machine");
    g_autofree char *groups = read_file(root, "/proc/self/cgroup");
    for (gsize version = 0; version < G_N_ELEMENTS(CGROUPS); version++)
        narrow_to_groups(&room, root, version, groups);
    g_autofree char *status = read_file(root, "/proc/self/status");
    narrow_to_limit(&room, RLIMIT_AS, KIB * number_after(status, "VmSize:"), "ulimit -v");
    narrow_to_limit(&room, RLIMIT_DATA, KIB * number_after(status, "VmData:"), "ulimit -d");
    return room;
}

void wl_memory_guard(WlMemoryGuard *guard)
{
    own_guard = guard;
}

void wl_memory_when_spent(void (*stop)(void *context), void *context)
{
    if (!own_guard)
        return;
    own_guard->stop = stop;
    own_guard->context = context;
    if (stop && own_guard->is_spent)
        stop(context);
}

gboolean wl_memory_fail(GError **error)
{
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "the run was stopped for lack of memory");
    return FALSE;
}

/* The allocation that spends the guard must still succeed, so each leaves room for the next. */
void wl_memory_will_grow(gsize bytes)
{
    WlMemoryGuard *guard = own_guard;
    if (bytes < TELLING_GROWTH || !guard || guard->is_spent)
        return;
    guard->room = wl_memory_room("");
    guard->grown += (double)bytes;
    guard->is_spent = guard->room.bytes < (double)bytes + RESERVE + guard->grown / 3;
    if (guard->is_spent && guard->stop)
        guard->stop(guard->context);
}
