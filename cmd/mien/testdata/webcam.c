// A webcam for LD_PRELOAD. It is /dev/video-mock, and shows the 320×180 YUYV picture in $WEBCAM/frame ten times a
// second. It stalls while there is a file $WEBCAM/stalled, and is gone while there is a file $WEBCAM/unplugged.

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
#include <time.h>
#include <unistd.h>

enum { width = 320, height = 180, size = 2 * width * height, stride = (size + 4095) & ~4095, buffers = 32 };

static int device = -1, blocking, queued[buffers];
static char picture[size];
static long due;

static int open_beside(const char *name) {
	char path[4096];
	snprintf(path, sizeof path, "%s/%s", getenv("WEBCAM"), name);
	return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
}

static int is(const char *state) { return syscall(SYS_close, open_beside(state)) == 0; }

static int fail(int error) {
	errno = error;
	return -1;
}

static long microseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int open64(const char *path, int flags, ...) {
	va_list rest;
	va_start(rest, flags);
	if (strcmp(path, "/dev/video-mock")) return syscall(SYS_openat, AT_FDCWD, path, flags, va_arg(rest, int));
	if (is("unplugged")) return fail(ENOENT);
	int frame = open_beside("frame");
	if (read(frame, picture, size) != size) abort();
	close(frame);
	blocking = !(flags & O_NONBLOCK);
	device = memfd_create("webcam", 0); // The driver's buffers are real memory, which munmap takes away.
	return ftruncate(device, buffers * stride) ?: device;
}

static int dequeue(struct v4l2_buffer *buffer) {
	for (; !is("unplugged"); usleep(1000)) {
		for (int i = 0; i < buffers && microseconds() >= due && !is("stalled"); i++) {
			if (!queued[i]) continue;
			queued[i] = 0;
			long now = microseconds();
			due = now + 100000;
			buffer->index = i;
			buffer->bytesused = pwrite(device, picture, size, i * stride);
			buffer->timestamp = (struct timeval){now / 1000000, now % 1000000};
			static int sent;
			buffer->flags = ++sent % 7 ? 0 : V4L2_BUF_FLAG_ERROR; // USB loses a part of a frame now and then.
			return 0;
		}
		if (!blocking) return fail(EAGAIN);
	}
	return fail(ENODEV);
}

int ioctl(int file, unsigned long request, void *argument) {
	if (file != device || _IOC_TYPE(request) != 'V') return syscall(SYS_ioctl, file, request, argument);
	struct v4l2_buffer *buffer = argument;
	switch ((unsigned)request) {
	case VIDIOC_QUERYCAP:
		((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
		return 0;
	case VIDIOC_G_FMT:
	case VIDIOC_S_FMT:
		((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){width, height, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
		return 0;
	case VIDIOC_G_PARM:
		((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 10};
		return 0;
	case VIDIOC_REQBUFS:
		((struct v4l2_requestbuffers *)argument)->count = buffers;
		return 0;
	case VIDIOC_QUERYBUF:
		buffer->length = size;
		buffer->m.offset = buffer->index * stride;
		return 0;
	case VIDIOC_QBUF:
		queued[buffer->index] = 1;
		return 0;
	case VIDIOC_DQBUF:
		return dequeue(buffer);
	case VIDIOC_G_INPUT:
	case VIDIOC_ENUMINPUT:
	case VIDIOC_STREAMON:
	case VIDIOC_STREAMOFF:
		return 0;
	}
	return fail(ENOTTY);
}
