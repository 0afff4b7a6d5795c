#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libavutil/time.h>
#include <libswscale/swscale.h>

// mien_watch is what FFmpeg's callbacks share with the Go side of one input.
typedef struct {
	int cancelled;
	int expired;         // set for good once a call has been interrupted at the deadline
	int64_t deadline;    // of av_gettime_relative; 0 for none
	char complaint[160]; // the first error that the demuxer logged
	uintptr_t trust;     // a camera's cgo.Handle to its *trust
	char playlist[512];  // the start of the last HLS playlist that was opened
	int (*open)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **); // FFmpeg's own io_open
} mien_watch;

void mien_start(void);
void mien_start_tls(void);
void mien_attend(mien_watch *watch);
int mien_start_devices(void);
AVFormatContext *mien_new_format(mien_watch *watch);
void mien_note_playlists(AVFormatContext *format);
int mien_read(AVFormatContext *format, int track, AVPacket *packet);
int mien_to_bgr(uint8_t *bgr, int width, int height, const uint8_t *y, const uint8_t *u, const uint8_t *v,
                const int strides[3], enum AVPixelFormat format, int matrix, int full_range);
int mien_from_bgr(struct SwsContext **scaler, AVFrame *frame, const uint8_t *bgr);
void mien_cancel(mien_watch *watch);
