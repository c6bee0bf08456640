package dpbeam

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// A meddler sees each request on its way to a store, and may answer in its place.
type meddler func(w http.ResponseWriter, r *http.Request, store http.Handler)

var currentMeddler atomic.Pointer[meddler]

func meddle(t *testing.T, m meddler) {
	currentMeddler.Store(&m)
	t.Cleanup(func() { currentMeddler.Store(nil) })
}

// newGateway returns a server on loopback that has yet to be started, in front of a store.
func newGateway(store func() http.Handler) *httptest.Server {
	return httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := currentMeddler.Load(); m != nil {
			(*m)(w, r, store())
		} else {
			store().ServeHTTP(w, r)
		}
	}))
}

// gcsBucket is in an emulator. Given its address, Google's client looks for no credentials.
var gcsBucket = sync.OnceValue(func() string {
	var emulator *fakestorage.Server
	gateway := newGateway(func() http.Handler { return emulator.HTTPHandler() })
	host := gateway.Listener.Addr().String()
	emulator = must(fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, PublicHost: host, ExternalURL: "http://" + host}))
	emulator.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "tests"})
	gateway.Start()
	must(0, os.Setenv("STORAGE_EMULATOR_HOST", host))
	return "gs://tests"
})

// s3Bucket is in the server of with-s3.
var s3Bucket = sync.OnceValue(func() string {
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))))
	server.ErrorLog = log.New(io.Discard, "", 0)
	gateway := newGateway(func() http.Handler { return server })
	gateway.Start()
	must(0, os.Setenv("AWS_ENDPOINT_URL", gateway.URL))
	bucket := os.Getenv("DPHIST_TEST_BUCKET")
	must(must(stores["s3"]()).client.(s3Client).CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &bucket}))
	return "s3://" + bucket
})

// A testFolder is the URL of a folder in a bucket.
type testFolder string

func newS3Folder(t *testing.T) testFolder {
	if os.Getenv("DPHIST_TEST_BUCKET") == "" {
		t.Skip("with-s3 starts the server that this needs")
	}
	return testFolder(s3Bucket() + "/" + rand.Text())
}

func eachStore(t *testing.T, test func(*testing.T, testFolder)) {
	t.Run("s3", func(t *testing.T) { test(t, newS3Folder(t)) })
	t.Run("gs", func(t *testing.T) { test(t, testFolder(gcsBucket()+"/"+rand.Text())) })
}

func (f testFolder) at(name string) string { return string(f) + "/" + name }

func (f testFolder) write(name string, contents []byte) {
	p := must(locate(f.at(name)))
	must(0, filesystem.Write(context.Background(), p.beam, p.escaped(), contents))
}

func (f testFolder) read(name string) []byte {
	p := must(locate(f.at(name)))
	return must(filesystem.Read(context.Background(), p.beam, p.escaped()))
}

// names returns those of all the objects under a folder inside f.
func (f testFolder) names(folder string) (names []string) {
	for _, p := range must(lister(context.Background())(f.at(folder) + "/")) {
		names = append(names, strings.TrimPrefix(p.Path, f.at("")))
	}
	return names
}

// copyIn copies a folder of the disk to one inside f, and returns the URL of that.
func (f testFolder) copyIn(folder, from string) string {
	must(0, filepath.WalkDir(from, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f.write(folder+filepath.ToSlash(strings.TrimPrefix(path, from)), must(os.ReadFile(path)))
		}
		return err
	}))
	return f.at(folder)
}

// isUpload reports whether a request writes an object whose name has some text, in either store.
func isUpload(r *http.Request, text string) bool {
	return (r.Method == http.MethodPut || r.Method == http.MethodPost) && strings.Contains(r.URL.Path+r.URL.Query().Get("name"), text)
}
