/* Gives one command of each kind to a queue without profiling, asks for no events, and prints the
 * bytes that it asked to be moved each way. */
#include <string.h>

#include "opencl.h"

static cl_command_queue queue;
static char host[BUFFER_BYTES];
static const size_t origin[3], box[3] = {16, 3, 2}, patch[3] = {5, 7, 1};
enum {
    BOX = 16 * 3 * 2,
    PATCH = 5 * 7 * 4, /* of 4 bytes a pixel */
    WIDTH = 32
};

#define MOVES(direction, bytes, call) (CL(call), tell(direction, bytes))
#define NO_EVENTS 0, NULL, NULL

static void use_buffers(cl_mem a, cl_mem b)
{
    const char pattern = 7;
    MOVES("host_to_device", 1001, clEnqueueWriteBuffer(queue, a, 0, 0, 1001, host, NO_EVENTS));
    MOVES("host_to_device", 1002, clEnqueueWriteBuffer(queue, a, 1, 0, 1002, host, NO_EVENTS));
    MOVES("fill", 1003, clEnqueueFillBuffer(queue, a, &pattern, 1, 0, 1003, NO_EVENTS));
    MOVES("device_to_device", 1004, clEnqueueCopyBuffer(queue, a, b, 0, 8, 1004, NO_EVENTS));
    MOVES("device_to_host", 1005, clEnqueueReadBuffer(queue, b, 1, 0, 1005, host, NO_EVENTS));
    MUST(host[7] == 0 && host[8] == pattern && host[1004] == pattern);
    MOVES("host_to_device", BOX,
          clEnqueueWriteBufferRect(queue, a, 0, origin, origin, box, 0, 0, 0, 0, host, NO_EVENTS));
    MOVES("device_to_device", BOX,
          clEnqueueCopyBufferRect(queue, a, b, origin, origin, box, 0, 0, 0, 0, NO_EVENTS));
    MOVES("device_to_host", BOX,
          clEnqueueReadBufferRect(queue, b, 1, origin, origin, box, 0, 0, 0, 0, host, NO_EVENTS));
    void *mapped = clEnqueueMapBuffer(queue, a, 1, CL_MAP_READ, 64, 1006, NO_EVENTS, NULL);
    MUST(mapped);
    tell("map", 1006);
    MOVES("unmap", 1006, clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
    MOVES("migrate", 2 * BUFFER_BYTES,
          clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){a, b}, 0, NO_EVENTS));
}

static cl_mem new_image(void)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, .image_height = WIDTH};
    return clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &shape, NULL,
                         NULL);
}

static void use_images(cl_mem a, cl_mem b, cl_mem buffer)
{
    const cl_uint colour[4] = {1, 2, 3, 4};
    size_t pitch;
    MOVES("host_to_device", PATCH,
          clEnqueueWriteImage(queue, a, 0, origin, patch, 0, 0, host, NO_EVENTS));
    MOVES("fill", PATCH, clEnqueueFillImage(queue, a, colour, origin, patch, NO_EVENTS));
    MOVES("device_to_device", PATCH,
          clEnqueueCopyImage(queue, a, b, origin, origin, patch, NO_EVENTS));
    MOVES("device_to_device", PATCH,
          clEnqueueCopyImageToBuffer(queue, b, buffer, origin, patch, 0, NO_EVENTS));
    MOVES("device_to_device", PATCH,
          clEnqueueCopyBufferToImage(queue, buffer, a, 0, origin, patch, NO_EVENTS));
    MOVES("device_to_host", PATCH,
          clEnqueueReadImage(queue, a, 1, origin, patch, 0, 0, host, NO_EVENTS));
    MUST(memcmp(host, "\1\2\3\4", 4) == 0);
    void *mapped =
        clEnqueueMapImage(queue, a, 1, CL_MAP_READ, origin, patch, &pitch, NULL, NO_EVENTS, NULL);
    MUST(mapped);
    tell("map", PATCH);
    MOVES("unmap", PATCH, clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
}

static void use_shared_memory(char *a, char *b)
{
    const char pattern = 9;
    MOVES("host_to_device", 2001, clEnqueueSVMMemcpy(queue, 0, a + 1, host, 2001, NO_EVENTS));
    MOVES("fill", 2002, clEnqueueSVMMemFill(queue, a, &pattern, 1, 2002, NO_EVENTS));
    MOVES("device_to_device", 2003, clEnqueueSVMMemcpy(queue, 0, b, a, 2003, NO_EVENTS));
    MOVES("device_to_host", 2004, clEnqueueSVMMemcpy(queue, 1, host, b, 2004, NO_EVENTS));
    MUST(host[2001] == pattern);
    clSVMFree(context, a);
    CL(clEnqueueSVMFree(queue, 1, (void *[]){b}, NULL, NULL, NO_EVENTS));
}

static void do_nothing(void *unused)
{
    (void)unused;
}

int main(void)
{
    set_up_opencl();
    queue = new_queue(0);
    cl_kernel kernel = new_kernel("quick", 0);
    launch(queue, kernel, NULL, NULL);
    CL(clEnqueueTask(queue, kernel, NO_EVENTS));
    CL(clEnqueueNativeKernel(queue, do_nothing, host, 1, 0, NULL, NULL, NO_EVENTS));
    CL(clEnqueueBarrier(queue));
    use_buffers(new_buffer(), new_buffer());
    use_images(new_image(), new_image(), new_buffer());
    use_shared_memory(clSVMAlloc(context, 0, 4096, 0), clSVMAlloc(context, 0, 4096, 0));
    CL(clFinish(queue));
    return 0;
}
