#include "base/heap.h"
#include "mpi/loggops_agenda.h"
#include "suites.h"

enum { ORDER_BITS = 14, EVENTS = 1 << ORDER_BITS };

/* Bursts of events, with delays of every scale and many ties, beside a binary heap. */
static void test_order(void)
{
    g_autofree guint32 *places = g_new(guint32, EVENTS);
    WlHeapPlaces heap_places = {(char *)places, sizeof *places};
    for (guint32 seed = 0; seed < 24; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        WlHeap heap = {0};
        WlAgenda agenda;
        wl_agenda_init(&agenda);
        WlDue due = {0};
        for (guint32 added = 0; added < EVENTS || heap.count;) {
            guint32 burst = !heap.count || draw(random, 0, 60) == 0 ? 1U << draw(random, 0, 8) : 0;
            guint32 scale = draw(random, 0, seed);
            for (guint32 spread = 1U << draw(random, 0, 6); burst-- && added < EVENTS; added++) {
                WlTime time = due.time + ((WlTime)draw(random, 0, spread) << scale);
                guint32 order = added * (seed % 2 ? 5347 : 1) % EVENTS;
                wl_agenda_add(&agenda, due.time, time, order, added, 0);
                wl_heap_push(&heap, heap_places, added, (double)(time << ORDER_BITS | order));
            }
            g_assert(heap.count > 0);
            g_assert_cmpuint(wl_agenda_gather(&agenda), >, 0);
            due = *agenda.next++;
            g_assert_cmpuint(due.event, ==, heap.entries[0].item);
            g_assert_cmpint(due.time, ==, (WlTime)heap.entries[0].key >> ORDER_BITS);
            wl_heap_remove(&heap, heap_places, 0);
        }
        g_assert_cmpuint(wl_agenda_gather(&agenda), ==, 0);
        wl_agenda_clear(&agenda);
        g_free(heap.entries);
    }
}

void add_agenda_tests(void)
{
    g_test_add_func("/agenda/runs-by-time-and-then-order", test_order);
}
