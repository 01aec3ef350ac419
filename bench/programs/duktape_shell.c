/* Runs a JavaScript file's main(SIZE) in Duktape and prints the result. Duktape is an interpreter
 * that makes a call every few nanoseconds, and throws with longjmp. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char script[64 * 1024];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s SCRIPT SIZE\n", argv[0]);
        return 2;
    }
    size_t length = fread(script, 1, sizeof script, file);
    fclose(file);

    duk_context *context = duk_create_heap_default();
    duk_eval_lstring_noresult(context, script, length);
    duk_get_global_string(context, "main");
    duk_push_number(context, strtod(argv[2], NULL));
    int status = duk_pcall(context, 1);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return status;
}
