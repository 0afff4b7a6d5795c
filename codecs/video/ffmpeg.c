// The callbacks that FFmpeg needs as C functions.

#include "ffmpeg.h"

#include <dlfcn.h>

// Some demuxers tell of damage only in the log. Everything else there is dropped.
static void on_log(void *source, int level, const char *format, va_list arguments) {
	if (level > AV_LOG_ERROR || !source || *(const AVClass **)source != avformat_get_class()) return;
	mien_watch *watch = ((AVFormatContext *)source)->opaque;
	if (watch && !watch->complaint[0]) vsnprintf(watch->complaint, sizeof watch->complaint, format, arguments);
}

static int interrupted(void *opaque) {
	mien_watch *watch = opaque;
	return __atomic_load_n(&watch->cancelled, __ATOMIC_RELAXED) ||
	       (watch->deadline && av_gettime_relative() > watch->deadline);
}

void mien_start(void) {
	av_log_set_callback(on_log);
	mien_start_tls();
	avformat_network_init();
}

// libavdevice brings in dozens of libraries, so only a run with a webcam loads it.
int mien_start_devices(void) {
	void *library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_LAZY);
	void (*register_all)(void) = library ? dlsym(library, "avdevice_register_all") : NULL;
	if (!register_all) return AVERROR_DEMUXER_NOT_FOUND;
	register_all();
	return 0;
}

AVFormatContext *mien_new_format(mien_watch *watch) {
	AVFormatContext *format = avformat_alloc_context();
	format->opaque = watch;
	format->interrupt_callback = (AVIOInterruptCB){interrupted, watch};
	return format;
}

void mien_cancel(mien_watch *watch) { __atomic_store_n(&watch->cancelled, 1, __ATOMIC_RELAXED); }
