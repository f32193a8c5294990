/* Things that programs do which a recorder must get right. The argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void work(double seconds)
{
    for (double until = cpu_seconds() + seconds; cpu_seconds() < until;)
        continue;
}

static void exchange(int tag)
{
    double value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, rank ^ 1, tag, rank ^ 1, tag, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

/* Rank 0 works for 0.2 s and sends. Rank 1 first tests 100 times, with some work before each. */
static void poll_for_message(double work_between)
{
    MPI_Request request;
    int done = 0;
    if (rank == 0) {
        work(0.2);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; work_between > 0 && i < 100; i++) {
        work(work_between);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    while (!done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

/* Small sends are complete at once, and so share one handle. */
static void keep_many_requests(void)
{
    enum { MANY = 5000 };
    static MPI_Request requests[2 * MANY];
    static char bytes[2][MANY];
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(&bytes[0][i], 1, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                  &requests[2 * i]);
        MPI_Isend(&bytes[1][i], 1, MPI_BYTE, rank ^ 1, i, MPI_COMM_WORLD, &requests[2 * i + 1]);
    }
    MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
}

static void *exchange_often(void *tag)
{
    for (int i = 0; i < 100; i++)
        exchange(*(int *)tag);
    return NULL;
}

static void use_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exchange_often, &(int){1});
    exchange_often(&(int){2});
    pthread_join(thread, NULL);
}

static void write_file(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Rank 0 is killed within a call, long after its last message. */
static void die(void)
{
    for (int i = 0; i < 100; i++)
        exchange(0);
    if (rank == 0) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
        timer_t timer;
        timer_create(CLOCK_MONOTONIC, &event, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL);
    }
    MPI_Recv(NULL, 0, MPI_BYTE, rank ^ 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *habit = argv[1];
    int provided = 0;
    MPI_Init_thread(&argc, &argv,
                    strcmp(habit, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(habit, "spin") == 0 || strcmp(habit, "work-and-poll") == 0)
        poll_for_message(strcmp(habit, "spin") == 0 ? 0 : 0.0005);
    for (int i = 0; strcmp(habit, "work") == 0 && i < 10; i++) {
        work(0.01);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (strcmp(habit, "sleep") == 0)
        usleep(100000);
    if (strcmp(habit, "exchange") == 0)
        exchange(0);
    if (strcmp(habit, "threads") == 0)
        use_threads();
    if (strcmp(habit, "many-requests") == 0)
        keep_many_requests();
    if (strcmp(habit, "file") == 0)
        write_file();
    if (strcmp(habit, "die") == 0)
        die();
    if (strcmp(habit, "abort") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Abort(MPI_COMM_WORLD, 9);
    }
    if (strcmp(habit, "bad-call") == 0) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        printf("%d\n", MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    }
#if MPI_VERSION >= 4
    if (strcmp(habit, "persistent-collective") == 0) {
        MPI_Request request;
        MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
#endif
    MPI_Finalize();
    return strcmp(habit, "fail") == 0 ? 7 : 0;
}
