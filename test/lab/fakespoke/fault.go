package fakespoke

import (
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fault is a way to fail requests. The zero value fails none.
type Fault struct {
	// Hang holds requests and open watches until the fault is replaced.
	Hang bool
	// Code is the HTTP status to answer with, along with the Message. It ends open watches.
	Code    int32
	Message string
	// Reply answers in the server's place. It ends open watches.
	Reply http.HandlerFunc
	// Rewrite edits each reply and each watched object as it is sent.
	Rewrite *strings.Replacer
	// WriteAnswer, which has been Put, answers a write in place of the object that was stored.
	WriteAnswer Object

	// Kinds and WritesOnly narrow the fault. Without them, it is for every request.
	Kinds      []Kind
	WritesOnly bool
}

func (f Fault) on(r Request) Fault {
	if (len(f.Kinds) > 0 && !slices.Contains(f.Kinds, r.Kind)) || (f.WritesOnly && !r.IsWrite()) {
		return Fault{}
	}
	return f
}

// SetFault replaces the fault.
func (s *Server) SetFault(fault Fault) {
	s.change(func() { s.fault = fault })
}

// ownReply is how suffer hands over a Fault's Reply.
type ownReply http.HandlerFunc

func (ownReply) Error() string { return "the fault replies" }

func (s *Server) rewrite(r Request, body []byte) []byte {
	s.mu.Lock()
	replacer := s.fault.on(r).Rewrite
	s.mu.Unlock()
	if replacer == nil {
		return body
	}
	return []byte(replacer.Replace(string(body)))
}

// suffer waits while the request is to hang, and returns the error that it is to get.
func (s *Server) suffer(ctx context.Context, r Request) error {
	for {
		s.mu.Lock()
		fault, changed := s.fault.on(r), s.changed
		s.mu.Unlock()
		if fault.Code != 0 {
			return &apierrors.StatusError{
				ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: fault.Code, Message: fault.Message},
			}
		}
		if fault.Reply != nil {
			return ownReply(fault.Reply)
		}
		if !fault.Hang {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Lag keeps changes from now on out of the watches. Lists and writes stay current.
func (s *Server) Lag() {
	s.change(func() { s.horizon = s.version })
}

// CatchUpTo lets lagging watches deliver the changes up to a version that Put returned.
func (s *Server) CatchUpTo(version string) {
	s.change(func() { s.horizon = must(strconv.ParseInt(version, 10, 64)) })
}

// CatchUp undoes Lag.
func (s *Server) CatchUp() {
	s.change(func() { s.horizon = math.MaxInt64 })
}

// SilenceWatches leaves the open watches open, and sends nothing more on them. New ones work.
func (s *Server) SilenceWatches() {
	s.change(func() { s.silenced = time.Now() })
}

// Backup returns a function that puts the objects and the version back to what they are now, and tells no watch.
func (s *Server) Backup() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, saved := s.version, map[Kind]map[string][]byte{}
	for kind, st := range s.stores {
		saved[kind] = maps.Clone(st.objects)
	}
	return func() {
		s.change(func() {
			s.version = version
			for kind, st := range s.stores {
				st.objects, st.history, st.forgotten = maps.Clone(saved[kind]), nil, 0
			}
		})
	}
}
