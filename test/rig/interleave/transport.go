package interleave

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

// Request is one request to the API server.
type Request struct {
	By *Process
	// Verb is get, list, create, update, patch or delete.
	Verb string
	// Resource is such as "pods", and Subresource such as "eviction".
	Resource, Subresource string
	Namespace, Name       string
	Query                 url.Values
	Body                  []byte

	groupVersion, contentType string
}

// Trouble holds the probabilities of what can happen to a request.
type Trouble struct {
	// Refused: the connection is refused. Unavailable: the server answers 503.
	Refused, Unavailable float64
	// AnswerLost: the request is carried out, and then the connection breaks.
	AnswerLost float64
	// Stalled: a write is held up for as much as LongestStall before it arrives.
	Stalled      float64
	LongestStall time.Duration
}

type transport struct{ *Process }

// RoundTrip delays each request by a time that follows from the seed. That decides the order of requests
// that are sent at the same moment, which would otherwise depend on Go's scheduler.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	r, err := parse(request)
	if err != nil {
		return nil, err
	}
	r.By = t.Process
	c := t.cluster
	fate, trouble := c.fateOf(t.Name + request.Method + request.URL.String())
	delay := time.Duration(1 + fate.Int64N(int64(100*time.Millisecond)))
	if request.Method != http.MethodGet && fate.Float64() < trouble.Stalled {
		delay += time.Duration(fate.Int64N(int64(trouble.LongestStall)))
	}
	if err := sleep(request.Context(), delay); err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Before != nil {
		c.Before(r)
	}
	switch {
	case t.killed:
		return nil, errors.New("the process was killed")
	case fate.Float64() < trouble.Refused:
		return nil, syscall.ECONNREFUSED
	case fate.Float64() < trouble.Unavailable:
		return respond(request, nil, apierrors.NewServiceUnavailable("the server is restarting"))
	}
	answer, err := c.serve(r)
	if fate.Float64() < trouble.AnswerLost {
		return nil, syscall.ECONNRESET
	}
	return respond(request, answer, err)
}

// fateOf returns random numbers that depend only on the seed, the request, and how often that has been sent.
func (c *Cluster) fateOf(request string) (*rand.Rand, Trouble) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent[request]++
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, request) // A hash takes everything.
	return rand.New(rand.NewPCG(c.seed<<32|c.sent[request], hash.Sum64())), c.Trouble
}

func parse(request *http.Request) (r Request, err error) {
	if request.Body != nil {
		r.Body, err = io.ReadAll(request.Body)
		err = errors.Join(err, request.Body.Close())
	}
	r.Query, r.contentType = request.URL.Query(), request.Header.Get("Content-Type")
	// The longest path is /apis/GROUP/VERSION/namespaces/NAMESPACE/RESOURCE/NAME/SUBRESOURCE.
	parts := append(strings.Split(request.URL.Path, "/")[1:], make([]string, 8)...)
	switch {
	case parts[0] == "apis" && parts[1] != "":
		r.groupVersion, parts = parts[1]+"/"+parts[2], parts[3:]
	case parts[0] == "api" && parts[1] != "":
		r.groupVersion, parts = parts[1], parts[2:]
	}
	if parts[0] == "namespaces" && parts[2] != "" {
		r.Namespace, parts = parts[1], parts[2:]
	}
	r.Resource, r.Name, r.Subresource = parts[0], parts[1], parts[2]
	r.Verb = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}[request.Method]
	if r.Verb == "get" && r.Name == "" {
		r.Verb = "list"
	}
	return r, err
}

var protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

func respond(request *http.Request, answer any, failure error) (*http.Response, error) {
	code := http.StatusOK
	if failure != nil {
		refusal, ok := errors.AsType[*apierrors.StatusError](failure)
		if !ok {
			refusal = apierrors.NewBadRequest(failure.Error())
		}
		status := refusal.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		code, answer = int(status.Code), status
	}
	var body bytes.Buffer
	var err error
	contentType := runtime.ContentTypeJSON
	object, isObject := answer.(runtime.Object)
	text, isText := answer.([]byte)
	switch {
	case isText:
		body.Write(text)
	case isObject && strings.HasPrefix(request.Header.Get("Accept"), runtime.ContentTypeProtobuf+","):
		contentType, err = runtime.ContentTypeProtobuf, protobufCodec.Encode(object, &body)
	default:
		err = json.NewEncoder(&body).Encode(answer)
	}
	header := http.Header{"Content-Type": {contentType}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(&body), Request: request}, err
}
