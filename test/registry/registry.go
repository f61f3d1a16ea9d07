// Package registry is an image registry on loopback, with just enough of the OCI
// distribution API for ko to push to it. It starts with one empty base image.
package registry

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"testing"
)

// Registry holds images in memory. All repositories share their content.
type Registry struct {
	// Host is the registry's address, with which its images' names begin.
	Host string

	mu        sync.Mutex
	blobs     map[string][]byte   // by digest
	uploads   map[string][]byte   // by upload ID
	manifests map[string]document // by digest, and by repository:tag
}

type document struct {
	mediaType string
	content   []byte
}

// Start serves a registry until the test ends.
func Start(t testing.TB) *Registry {
	r := &Registry{blobs: map[string][]byte{}, uploads: map[string][]byte{}, manifests: map[string]document{}}
	r.addBaseImage()
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// KoEnv returns the variables that make ko build on the empty image, and push here.
func (r *Registry) KoEnv() []string {
	return []string{"KO_DOCKER_REPO=" + r.Host + "/lintel", "KO_DEFAULTBASEIMAGE=" + r.Host + "/" + baseImage}
}

var route = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs/uploads|blobs)/([^/]*)$`)

func (r *Registry) serve(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path == "/v2/" {
		return
	}
	match := route.FindStringSubmatch(req.URL.Path)
	if match == nil {
		http.NotFound(w, req)
		return
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch repository, kind, reference := match[1], match[2], match[3]; {
	case kind == "blobs/uploads":
		r.upload(w, req, repository, reference, body)
	case kind == "blobs":
		respond(w, req, document{"application/octet-stream", r.blobs[reference]})
	case req.Method == http.MethodPut:
		r.addManifest(manifestKey(repository, reference), document{req.Header.Get("Content-Type"), body})
		w.WriteHeader(http.StatusCreated)
	default:
		respond(w, req, r.manifests[manifestKey(repository, reference)])
	}
}

func (r *Registry) upload(w http.ResponseWriter, req *http.Request, repository, id string, chunk []byte) {
	if id == "" {
		id = rand.Text()
	}
	content := r.uploads[id]
	content = append(content, chunk...)
	if req.Method != http.MethodPut {
		r.uploads[id] = content
		w.Header().Set("Location", "/v2/"+repository+"/blobs/uploads/"+id)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	delete(r.uploads, id)
	r.blobs[digest(content)] = content
	w.WriteHeader(http.StatusCreated)
}

func (r *Registry) addManifest(key string, manifest document) {
	r.manifests[key] = manifest
	r.manifests[digest(manifest.content)] = manifest
}

func respond(w http.ResponseWriter, req *http.Request, doc document) {
	if doc.content == nil {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Content-Type", doc.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(doc.content)))
	w.Header().Set("Docker-Content-Digest", digest(doc.content))
	_, _ = w.Write(doc.content) // The client reports a short read.
}

var digestPattern = regexp.MustCompile(`sha256:[0-9a-f]{64}$`)

func manifestKey(repository, reference string) string {
	if digestPattern.MatchString(reference) {
		return reference
	}
	return repository + ":" + reference
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
