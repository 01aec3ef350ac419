#include "json/parts.h"

#include <math.h>

json_t *tw_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *tw_json_count(uint64_t value)
{
    return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

json_t *tw_json_rank(int rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

json_t *tw_json_line(const char *file, int line)
{
    return file ? json_integer(line) : json_null();
}

json_t *tw_json_with(json_t *object, json_t *more)
{
    json_object_update_new(object, more);
    return object;
}

void tw_json_print(FILE *out, json_t *document, size_t flags)
{
    json_dumpf(document, out, flags);
    fputc('\n', out);
    json_decref(document);
}
