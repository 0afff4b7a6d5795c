// FFmpeg 7.1 cannot verify a camera: with OpenSSL it checks no host name and loads no authorities, and
// its HLS demuxer passes no TLS option down. So OpenSSL is told to ask Go about the certificates
// of every connection that FFmpeg makes.

#include <openssl/ssl.h>

#include "_cgo_export.h"

// attended is the input on whose behalf this thread is in FFmpeg.
static __thread mien_watch *attended;

void mien_attend(mien_watch *watch) { attended = watch; }

// verify returns 1 to let a handshake go on.
static int verify(X509_STORE_CTX *store, void *unused) {
	enum { longest_chain = 16 };
	SSL *connection = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
	STACK_OF(X509) *sent = X509_STORE_CTX_get0_untrusted(store); // The server's own comes first.
	unsigned char *der[longest_chain] = {0};
	int sizes[longest_chain];
	int count = FFMIN(sk_X509_num(sent), longest_chain);
	int sound = attended && attended->trust && count > 0;
	for (int i = 0; i < count; i++) {
		sizes[i] = i2d_X509(sk_X509_value(sent, i), &der[i]);
		sound = sound && sizes[i] > 0;
	}
	char *name = (char *)SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
	int trusted = sound && mienTrusts(attended->trust, name, der, sizes, count);
	for (int i = 0; i < count; i++) OPENSSL_free(der[i]);
	if (trusted) return 1;
	if (attended) mien_cancel(attended); // HLS would pass over the segment, and wait for the next.
	X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
	return 0;
}

// OpenSSL calls on_new_context for each SSL_CTX that the process makes, and FFmpeg makes one for each connection.
static void on_new_context(void *context, void *data, CRYPTO_EX_DATA *all, int index, long number, void *pointer) {
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_cert_verify_callback(context, verify, NULL);
}

void mien_start_tls(void) {
	if (SSL_CTX_get_ex_new_index(0, NULL, on_new_context, NULL, NULL) < 0) abort();
}
