/* GLib builds its locks on futexes, which ThreadSanitizer cannot see in a library that was compiled
 * without it. The linker's --wrap sends our calls through these, which tell it of each. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    __attribute__((visibility("default"))) type __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean was_signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return was_signalled;
}

typedef struct {
    GOnce *once;
    GThreadFunc function;
    void *argument;
} FirstCall;

/* The inline part of g_once() reads `status` with an acquiring load. */
static void *call_and_release(void *data)
{
    const FirstCall *call = data;
    void *result = call->function(call->argument);
    __tsan_release((void *)&call->once->status);
    return result;
}

WRAP(void *, g_once_impl, GOnce *once, GThreadFunc function, void *argument)
{
    void *result =
        __real_g_once_impl(once, call_and_release, &(FirstCall){once, function, argument});
    __tsan_acquire((void *)&once->status);
    return result;
}

WRAP(gboolean, g_once_init_enter, volatile void *place)
{
    gboolean is_first = __real_g_once_init_enter(place);
    __tsan_acquire((void *)place);
    return is_first;
}

WRAP(void, g_once_init_leave, volatile void *place, gsize result)
{
    __tsan_release((void *)place);
    __real_g_once_init_leave(place, result);
}
