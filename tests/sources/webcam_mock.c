// A V4L2 camera at /dev/video88 for LD_PRELOAD, so that OpenCV's real back end runs without a device.
//   WEBCAM_FORMATS  the FourCCs it offers, run together; the first is its default
//   WEBCAM_FRAMES   a folder of frames as the driver delivers them, named 0, 1, ...; they repeat
// It is unplugged once that folder is gone.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 21, BUFFERS = 4, FPS = 30 };
static const struct { int width, height; } SIZES[] = {{160, 120}, {320, 180}, {320, 256}, {640, 360}};

static int device = -1, next_frame, delivered;
static struct v4l2_pix_format current;

// Like a UVC driver, it answers any request with the nearest thing that it has.
static void choose(struct v4l2_pix_format asked) {
    const char *formats = getenv("WEBCAM_FORMATS");
    const char *format = memmem(formats, strlen(formats), &asked.pixelformat, 4);
    memcpy(&current.pixelformat, format ? format : formats, 4);
    int least = 1 << 30;
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        int distance = abs(SIZES[i].width - (int)asked.width) + abs(SIZES[i].height - (int)asked.height);
        if (distance < least) least = distance, current.width = SIZES[i].width, current.height = SIZES[i].height;
    }
    current.bytesperline = 2 * current.width;
    current.sizeimage = current.bytesperline * current.height;
    current.field = V4L2_FIELD_NONE;
}

static FILE *frame_file(int number) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("WEBCAM_FRAMES"), number);
    return fopen(path, "rb");
}

static int deliver(struct v4l2_buffer *buffer) {
    static char bytes[BUFFER_BYTES];
    usleep(1000000 / FPS);
    FILE *file = frame_file(next_frame);
    if (!file && !(file = frame_file(next_frame = 0))) return errno = ENODEV, -1;
    next_frame++;
    buffer->index = delivered++ % BUFFERS;
    buffer->length = current.sizeimage;
    buffer->bytesused = fread(bytes, 1, current.sizeimage, file);
    fclose(file);
    return pwrite(device, bytes, buffer->bytesused, buffer->index * BUFFER_BYTES) < 0 ? -1 : 0;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (strcmp(path, "/dev/video88")) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (access(getenv("WEBCAM_FRAMES"), F_OK)) return -1;
    choose(current);
    device = memfd_create("webcam", 0);  // a real file, so that mmap and select need no mock
    return ftruncate(device, BUFFERS * BUFFER_BYTES) ? -1 : device;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int ioctl(int descriptor, unsigned long request, void *argument) {
    if (descriptor != device) return syscall(SYS_ioctl, descriptor, request, argument);
    struct v4l2_format *format = argument;
    struct v4l2_buffer *buffer = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
        choose(format->fmt.pix);
        // fall through
    case VIDIOC_G_FMT:
        format->fmt.pix = current;
        return 0;
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, FPS};
        return 0;
    case VIDIOC_REQBUFS:
        if (((struct v4l2_requestbuffers *)argument)->count) ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = current.sizeimage;
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_DQBUF:
        return deliver(buffer);
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    }
    return errno = EINVAL, -1;
}
