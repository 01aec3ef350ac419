#include "replay/transport.h"

static const struct tw_transport *transport;
static int own_rank, rank_count = 1;

void tw_transport_open(const struct tw_transport *plugin)
{
    transport = plugin;
    transport->open(&own_rank, &rank_count);
}

int tw_transport_rank(void)
{
    return own_rank;
}

int tw_transport_size(void)
{
    return rank_count;
}

void tw_transport_send(int to, const void *message, size_t size)
{
    transport->send(to, message, size);
}

void *tw_transport_receive(int from, size_t *size)
{
    return transport->receive(from, size);
}
