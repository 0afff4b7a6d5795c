// Conversions that take arrays of pointers, which Go may not pass.
#include "ffmpeg.h"

enum { unit = 1 << 16 };

int mien_to_bgr(uint8_t *bgr, int width, int height, const uint8_t *y, const uint8_t *u, const uint8_t *v,
                const int strides[3], enum AVPixelFormat format, int matrix, int full_range) {
	struct SwsContext *scaler = sws_getContext(width, height, format, width, height, AV_PIX_FMT_BGR24, SWS_BILINEAR, NULL, NULL, NULL);
	if (!scaler) return AVERROR_INVALIDDATA;
	sws_setColorspaceDetails(scaler, sws_getCoefficients(matrix), full_range, sws_getCoefficients(matrix), 1, 0, unit, unit);
	int code = sws_scale(scaler, (const uint8_t *[4]){y, u, v}, (int[4]){strides[0], strides[1], strides[2]}, 0, height,
	                     (uint8_t *[4]){bgr}, (int[4]){3 * FFALIGN(width, 32)});
	sws_freeContext(scaler);
	return code;
}

int mien_from_bgr(struct SwsContext **scaler, AVFrame *frame, const uint8_t *bgr) {
	if (!*scaler) {
		*scaler = sws_getContext(frame->width, frame->height, AV_PIX_FMT_BGR24, frame->width, frame->height, frame->format, SWS_BILINEAR, NULL, NULL, NULL);
		if (!*scaler) return AVERROR_INVALIDDATA;
		const int *matrix = sws_getCoefficients(SWS_CS_ITU709);
		sws_setColorspaceDetails(*scaler, matrix, 1, matrix, 0, 0, unit, unit);
	}
	int code = av_frame_make_writable(frame);
	return code < 0 ? code : sws_scale(*scaler, (const uint8_t *[4]){bgr}, (int[4]){3 * frame->width}, 0, frame->height, frame->data, frame->linesize);
}
