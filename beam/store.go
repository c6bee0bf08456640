package dpbeam

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/usage"
)

// A fileSystem is Beam's own for S3 or Cloud Storage.
type fileSystem interface {
	filesystem.Interface
	filesystem.LastModifiedGetter
	filesystem.Remover
}

// A client makes the three calls that Beam's file systems lack, with the library and the
// default settings that they use.
type client interface {
	// list finds the keys that start with prefix. Beam's patterns on S3 stop at each slash.
	list(ctx context.Context, bucket, prefix string, found func(key string, size int64)) error
	// readAt fills b, with the bytes as they are stored. Beam reads only from the start.
	readAt(ctx context.Context, bucket, key string, b []byte, offset int64) error
	// create fails if the key is taken. Beam replaces what is there.
	create(ctx context.Context, bucket, key string, write func(io.Writer) error) error
}

// A store is S3 or Cloud Storage.
type store struct {
	beam   fileSystem
	client client
}

// stores connects to each at its first use, for the life of the process.
var stores = map[string]func() (store, error){"s3": sync.OnceValues(connectS3), "gs": sync.OnceValues(connectGCS)}

// A place is a key in a bucket.
type place struct {
	store
	scheme, bucket, key string
}

// locate takes the key as it is written, as the stores' own commands do.
func locate(address string) (p place, err error) {
	p.scheme, p.key, _ = strings.Cut(address, "://")
	p.bucket, p.key, _ = strings.Cut(p.key, "/")
	connect := stores[p.scheme]
	if connect == nil || p.bucket == "" {
		return p, usage.Errorf("%s is not in a store that can be used: write s3://BUCKET/KEY or gs://BUCKET/KEY, or give a path", address)
	}
	if p.store, err = connect(); err != nil {
		return p, fmt.Errorf("connecting to %s: %w", address, err)
	}
	return p, nil
}

func (p place) String() string { return p.scheme + "://" + p.bucket + "/" + p.key }

// escaped is for Beam, which would take a key's %, ? and # for those of a URL.
func (p place) escaped() string {
	return (&url.URL{Scheme: p.scheme, Host: p.bucket, Path: "/" + p.key}).String()
}

// inside returns a place in the folder p.
func (p place) inside(name string) place {
	if p.key != "" && !strings.HasSuffix(p.key, "/") {
		p.key += "/"
	}
	p.key += name
	return p
}

// beside returns a place in the folder that p is in.
func (p place) beside(name string) place {
	p.key = p.key[:strings.LastIndexByte(p.key, '/')+1] + name
	return p
}

// list calls found for each object whose key starts with that of p.
func (p place) list(ctx context.Context, found func(object place, size int64)) error {
	err := p.client.list(ctx, p.bucket, p.key, func(key string, size int64) {
		found(place{p.store, p.scheme, p.bucket, key}, size)
	})
	if err != nil {
		return fmt.Errorf("cannot list %v: %w", p, err)
	}
	return nil
}

// lister lets the stores be searched as folders are.
func lister(ctx context.Context) files.Store {
	return func(prefix string) (parts []files.Part, err error) {
		p, err := locate(prefix)
		if err != nil {
			return nil, err
		}
		err = p.list(ctx, func(object place, size int64) { parts = append(parts, files.Part{Path: object.String(), Size: size}) })
		return parts, err
	}
}

// create writes an object whole or not at all, and never replaces one.
func (p place) create(ctx context.Context, write func(io.Writer) error) error {
	return p.cannotWrite(p.client.create(ctx, p.bucket, p.key, write))
}

// replace writes an object whole or not at all.
func (p place) replace(ctx context.Context, write func(io.Writer) error) error {
	open := func(ctx context.Context) (io.WriteCloser, error) { return p.beam.OpenWrite(ctx, p.escaped()) }
	return p.cannotWrite(upload(ctx, open, write))
}

func (p place) cannotWrite(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %v: %w", p, err)
	}
	return nil
}

// upload cancels a writer that has not been given everything, since closing would commit it.
func upload(ctx context.Context, open func(context.Context) (io.WriteCloser, error), write func(io.Writer) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w, err := open(ctx)
	if err != nil {
		return err
	}
	if err := write(w); err != nil {
		cancel()
		_ = w.Close()
		return err
	}
	return w.Close()
}

func writeNothing(io.Writer) error { return nil }

// probe shows, with an empty object, that others can be written and removed beside p.
func (p place) probe(ctx context.Context) error {
	probe := p.beside(".dphist-" + rand.Text() + ".partial")
	if err := probe.create(ctx, writeNothing); err != nil {
		return p.cannotWrite(errors.Unwrap(err))
	}
	return probe.remove(ctx)
}

// remove goes on though the job has been interrupted.
func (p place) remove(ctx context.Context) error {
	return p.beam.Remove(context.WithoutCancel(ctx), p.escaped())
}
