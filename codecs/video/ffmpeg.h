#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libavutil/time.h>
#include <libswscale/swscale.h>

// mien_watch is what FFmpeg's callbacks share with the Go side of one input.
typedef struct {
	int cancelled;
	int64_t deadline;    // of av_gettime_relative; 0 for none
	char complaint[160]; // the first error that the demuxer logged
} mien_watch;

void mien_start(void);
int mien_start_devices(void);
AVFormatContext *mien_new_format(mien_watch *watch);
void mien_cancel(mien_watch *watch);
