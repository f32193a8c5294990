#include "base/error.h"
#include "engine/engine.h"
#include "suites.h"

enum { EVENTS = 100000 };

typedef struct {
    WlEngine *engine;
    WlEventKind kind, deferred;
    GRand *random;
    WlTime times[EVENTS];
    guint32 scheduled, ran, last, foreseen;
    WlTime closed; /* the last time whose deferred handler has run */
} Run;

static void schedule_one(Run *run)
{
    /* Few digits at any scale, so that many events share a time. */
    WlTime delay = (WlTime)draw(run->random, 0, 3) << draw(run->random, 0, 12) * 4;
    run->times[run->scheduled] = wl_engine_now(run->engine) + delay;
    wl_engine_schedule(run->engine, run->times[run->scheduled], run->kind, run->scheduled);
    run->scheduled++;
}

static void on_event(void *context, guint32 number)
{
    Run *run = context;
    WlTime now = wl_engine_now(run->engine);
    g_assert_cmpint(now, ==, run->times[number]);
    g_assert_cmpint(now, >, run->closed);
    if (run->ran++)
        g_assert_true(now > run->times[run->last] ||
                      (now == run->times[run->last] && number > run->last));
    run->last = number;
    for (guint32 i = draw(run->random, 0, 3); i > 0 && run->scheduled < EVENTS; i--)
        schedule_one(run);
    wl_engine_defer(run->engine, run->deferred);
}

static void on_end_of_instant(void *context, G_GNUC_UNUSED guint32 unused)
{
    Run *run = context;
    g_assert_cmpint(run->closed, <, wl_engine_now(run->engine));
    run->closed = wl_engine_now(run->engine);
}

/* Only events of its own kind that are still to come. */
static void foresee(void *context, const guint32 *numbers, guint32 count)
{
    Run *run = context;
    WlTime now = wl_engine_now(run->engine);
    g_assert_cmpuint(count, <=, WL_MOST_FORESEEN);
    for (guint32 i = 0; i < count; i++) {
        WlTime time = run->times[numbers[i]];
        g_assert_cmpint(time, >=, now);
        g_assert_true(time == now || !wl_engine_foresees_one_instant(run->engine));
        g_assert_true(!run->ran || time > run->times[run->last] || numbers[i] > run->last);
    }
    run->foreseen += count;
}

static void run_in_order(gboolean foresees)
{
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree Run *run = g_new0(Run, 1);
    run->engine = engine;
    run->random = random;
    run->closed = -1;
    run->kind = wl_engine_register(engine, on_event, run);
    run->deferred = wl_engine_register(engine, on_end_of_instant, run);
    wl_engine_foresee(engine, run->kind, foresee);
    if (foresees)
        wl_engine_begin_foresight(engine);
    while (run->scheduled < 100)
        schedule_one(run);
    g_assert_true(wl_engine_run(engine, NULL));
    g_assert_cmpuint(run->ran, ==, EVENTS);
    g_assert_cmpint(run->closed, ==, wl_engine_now(engine));
    g_assert_cmpint(run->foreseen > 0, ==, foresees);
}

static void events_run_by_time_then_by_order(void)
{
    run_in_order(FALSE);
    run_in_order(TRUE);
}

static void on_event_of_either_kind(void *context, guint32 number)
{
    Run *run = context;
    WlTime now = wl_engine_now(run->engine);
    g_assert_cmpint(now, ==, run->times[number]);
    g_assert_cmpint(now, >=, run->closed);
    run->closed = now;
    run->times[number] = -1;
    run->ran++;
    for (guint32 i = draw(run->random, 0, 3); i > 0 && run->scheduled < EVENTS; i--) {
        guint32 line = draw(run->random, 0, WL_ENGINE_LINES);
        if (line == WL_ENGINE_LINES) {
            schedule_one(run);
            continue;
        }
        WlTime time = now + ((WlTime)64 << 4 * line) - (draw(run->random, 0, 7) ? 0 : 64);
        run->times[run->scheduled] = time;
        wl_engine_schedule_in_line(run->engine, line, time, run->kind, run->scheduled++);
    }
}

static void events_in_lines_run_once_and_in_time(void)
{
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autofree Run *run = g_new0(Run, 1);
    run->engine = engine;
    run->random = random;
    run->kind = wl_engine_register(engine, on_event_of_either_kind, run);
    while (run->scheduled < 100)
        schedule_one(run);
    g_assert_true(wl_engine_run(engine, NULL));
    g_assert_cmpuint(run->ran, ==, EVENTS);
}

static void the_clock_has_a_limit(void)
{
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(GError) error = NULL;
    wl_engine_schedule(engine, wl_time_add(WL_TIME_LIMIT - 1, WL_TIME_LIMIT),
                       wl_engine_register(engine, NULL, NULL), 0);
    g_assert_false(wl_engine_run(engine, &error));
    g_assert_error(error, WL_ERROR, WL_ERROR_INPUT);
}

void add_engine_tests(void)
{
    g_test_add_func("/engine/events-run-by-time-then-by-order", events_run_by_time_then_by_order);
    g_test_add_func("/engine/lines-run-in-time", events_in_lines_run_once_and_in_time);
    g_test_add_func("/engine/the-clock-has-a-limit", the_clock_has_a_limit);
}
