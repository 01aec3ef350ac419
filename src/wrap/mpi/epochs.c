/* Post, start, complete and wait, recorded as empty messages on the window: a target tells its
 * origins that it has posted, and each origin tells its targets that it has completed. */
#include "wrap/mpi/traffic.h"

static void put(struct tw_thread *thread, enum tw_event_kind kind, struct tw_message_event message,
                int32_t tag)
{
    message.tag = tag;
    message.pending = kind == TW_EVENT_SEND;
    tw_traffic_put_message(thread, kind, message);
}

/* MPI may wait for a post in MPI_Win_start, or only in MPI_Win_complete, so both tell of it. */
static void open_epoch(struct tw_thread *thread, const struct tw_communicator_record *window,
                       enum tw_epoch epoch, const int32_t *ranks, int count)
{
    for (int i = 0; i < count; i++) {
        struct tw_message_event message = {.peer = ranks[i], .communicator = window->number};
        tw_lock_handles();
        message.number = tw_epoch_add(tw_channels_on(window), epoch, ranks[i]);
        tw_unlock_handles();
        if (message.number != TW_UNNUMBERED)
            put(thread, epoch == TW_EXPOSURE_EPOCH ? TW_EVENT_SEND : TW_EVENT_PROBED, message,
                TW_TAG_POSTED);
    }
}

static void close_epoch(struct tw_thread *thread, const struct tw_communicator_record *window,
                        enum tw_epoch epoch)
{
    for (;;) {
        int32_t peer = TW_NO_PEER;
        tw_lock_handles();
        uint32_t number = tw_epoch_take(tw_channels_on(window), epoch, &peer);
        tw_unlock_handles();
        if (!number)
            return;
        struct tw_message_event message = {
            .peer = peer, .communicator = window->number, .number = number};
        if (epoch == TW_ACCESS_EPOCH)
            put(thread, TW_EVENT_SEND, message, TW_TAG_COMPLETED);
        put(thread, TW_EVENT_RECEIVED, message,
            epoch == TW_ACCESS_EPOCH ? TW_TAG_POSTED : TW_TAG_COMPLETED);
    }
}

void tw_mpi_epoch(struct tw_mpi_thread *self, struct tw_communicator_record *window,
                  enum tw_mpi_epoch_step step, const int32_t *ranks, int count)
{
    struct tw_thread *thread = tw_site_acquire(&self->site);
    if (!thread)
        return;
    bool exposes = step != TW_MPI_WIN_START && step != TW_MPI_WIN_COMPLETE;
    enum tw_epoch epoch = exposes ? TW_EXPOSURE_EPOCH : TW_ACCESS_EPOCH;
    if (step == TW_MPI_WIN_TEST)
        self->mode = TW_MPI_POLLING;
    tw_mpi_note_return(self, thread);
    if (step == TW_MPI_WIN_POST || step == TW_MPI_WIN_START)
        open_epoch(thread, window, epoch, ranks, count);
    else
        close_epoch(thread, window, epoch);
    tw_thread_release(thread);
}
