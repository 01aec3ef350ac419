/* The program of the stored runs. On two ranks, it leaves every kind of chunk and event. */
#include <mpi.h>
#include <pthread.h>
#include <time.h>
#include <trace.h>

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;

static void post(void)
{
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
}

static void *clerk(void *unused)
{
    trace_thread_name("clerk");
    for (int i = 0; i < 5; i++)
        post();
    return unused;
}

/* The only code that is sampled, so that the run needs none of the system's libraries. */
static void compute(void)
{
    trace_unblock_samples();
    for (volatile long i = 0; i < 50000000; i++)
        continue;
    trace_block_samples();
}

static void rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

int main(int argc, char **argv)
{
    int rank;
    double out[8] = {0}, in[8];
    pthread_t thread;
    trace_block_samples();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_create(&thread, NULL, clerk, NULL);
    pthread_join(thread, NULL);
    for (int step = 1; step <= 3; step++) {
        TRACE_SCOPE("step");
        MPI_Sendrecv(out, 8, MPI_DOUBLE, !rank, 0, in, 8, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        trace_counter("residual", 1.0 / (1 << step));
    }
    trace_push("outer");
    trace_push("crossed");
    trace_pop("outer");
    trace_pop("crossed");
    compute();
    rest();
    trace_mark("done");
    MPI_Finalize();
    return 0;
}
