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
	if (watch->deadline && av_gettime_relative() > watch->deadline) watch->expired = 1;
	return watch->expired || __atomic_load_n(&watch->cancelled, __ATOMIC_RELAXED);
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

// FFmpeg keeps a playlist's tags to itself, so they are read from the first bytes that it is about to get.
static int open_and_note(AVFormatContext *format, AVIOContext **io, const char *url, int flags, AVDictionary **options) {
	mien_watch *watch = format->opaque;
	int code = watch->open(format, io, url, flags, options);
	if (code < 0 || format->nb_streams > 0) return code;
	avio_r8(*io);
	avio_seek(*io, 0, SEEK_SET);
	const char *start = (const char *)(*io)->buf_ptr;
	int size = (*io)->buf_end - (*io)->buf_ptr;
	if (size > 7 && !memcmp(start, "#EXTM3U", 7)) snprintf(watch->playlist, sizeof watch->playlist, "%.*s", size, start);
	return code;
}

void mien_note_playlists(AVFormatContext *format) {
	((mien_watch *)format->opaque)->open = format->io_open;
	format->io_open = open_and_note;
}

// mien_read gives the next packet of one track. It checks for an interruption itself: a webcam never does,
// and a demuxer answers one with the frame that it held back, which is old by then.
int mien_read(AVFormatContext *format, int track, AVPacket *packet) {
	enum { poll_microseconds = 3000 };
	for (;;) {
		int code = av_read_frame(format, packet);
		if (interrupted(format->opaque)) return AVERROR_EXIT;
		if (code == AVERROR(EAGAIN)) {
			av_usleep(poll_microseconds);
		} else if (code < 0 || packet->stream_index == track) {
			return code;
		}
		av_packet_unref(packet);
	}
}

void mien_cancel(mien_watch *watch) { __atomic_store_n(&watch->cancelled, 1, __ATOMIC_RELAXED); }
