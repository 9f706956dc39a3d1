package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

const (
	maxObjectBytes = 4 << 20
	// maxEventBytes leaves room for what a watch puts around an object.
	maxEventBytes = maxObjectBytes + 256
	maxReplyBytes = 64 << 20
)

// TooLargeError says which limit a spoke has passed.
type TooLargeError string

func (e TooLargeError) Error() string { return string(e) }

// IsTooLarge tells whether an error is a TooLargeError.
func IsTooLarge(err error) bool {
	_, is := errors.AsType[TooLargeError](err)
	return is
}

const (
	errObjectTooLarge TooLargeError = "it sends an object of more than 4 MiB"
	errReplyTooLarge  TooLargeError = "it sends a reply of more than 64 MiB"
)

// limitedReader fails with tooLarge if there is more than limit to read. The limit may be moved between reads.
// It reads replies after the transport has unpacked them, so gzip hides nothing.
type limitedReader struct {
	from        io.Reader
	read, limit int64
	tooLarge    TooLargeError
}

func (r *limitedReader) Read(into []byte) (int, error) {
	left := r.limit - r.read
	if left <= 0 {
		if _, err := io.ReadFull(r.from, make([]byte, 1)); err != nil {
			return 0, err
		}
		return 0, r.tooLarge
	}
	n, err := r.from.Read(into[:min(int64(len(into)), left)])
	r.read += int64(n)
	return n, err
}

func limitReply(body io.Reader) io.Reader {
	return &limitedReader{from: body, limit: maxReplyBytes, tooLarge: errReplyTooLarge}
}

func limitObject(body io.Reader) *limitedReader {
	return &limitedReader{from: body, limit: maxObjectBytes, tooLarge: errObjectTooLarge}
}

// ReadObject reads a reply that is one object.
func ReadObject(body io.Reader) ([]byte, error) { return io.ReadAll(limitObject(body)) }

// LimitErrors keeps only the start of an error's reply, which client-go would read whole.
// A Status that is cut short still counts by its code.
type LimitErrors struct{ Next http.RoundTripper }

func (t LimitErrors) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Next.RoundTrip(request)
	if err != nil || (response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusMultipleChoices) {
		return response, err
	}
	defer response.Body.Close()
	body := limitReply(response.Body)
	start, err := io.ReadAll(io.LimitReader(body, maxObjectBytes))
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(start))
	return response, nil
}
