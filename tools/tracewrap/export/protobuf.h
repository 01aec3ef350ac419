/* Protocol buffers that follow each other read as one, with their lists joined. So a long message
 * is written as many short ones. */
#ifndef TW_EXPORT_PROTOBUF_H
#define TW_EXPORT_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>

#include "base/containers.h"

/* Sets an optional number. */
#define TW_SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

/* Makes the array `*bytes` hold the message. */
static inline void tw_pack(const ProtobufCMessage *message, uint8_t **bytes)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    arrsetlen(*bytes, size);
    protobuf_c_message_pack(message, *bytes);
}

#endif
