package dpbeam

import (
	"context"
	"errors"
	"io"

	"cloud.google.com/go/storage"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/gcs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcsx"
	"google.golang.org/api/iterator"
)

type gcsClient struct{ *storage.Client }

func connectGCS() (store, error) {
	ctx := context.Background()
	c, err := gcsx.NewClient(ctx, storage.ScopeReadWrite) // first, since Beam would go on without credentials
	if err != nil {
		return store{}, err
	}
	return store{gcs.New(ctx).(fileSystem), gcsClient{c}}, nil
}

func (c gcsClient) list(ctx context.Context, bucket, prefix string, found func(string, int64)) error {
	objects := c.Bucket(bucket).Objects(ctx, &storage.Query{Prefix: prefix})
	for {
		object, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return nil
		}
		if err != nil {
			return err
		}
		found(object.Name, object.Size)
	}
}

func (c gcsClient) readAt(ctx context.Context, bucket, key string, b []byte, offset int64) error {
	// Otherwise an object from `gcloud storage cp -Z` would be unpacked, and outgrow its size.
	r, err := c.Bucket(bucket).Object(key).ReadCompressed(true).NewRangeReader(ctx, offset, int64(len(b)))
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.ReadFull(r, b)
	return err
}

func (c gcsClient) create(ctx context.Context, bucket, key string, write func(io.Writer) error) error {
	object := c.Bucket(bucket).Object(key).If(storage.Conditions{DoesNotExist: true})
	return upload(ctx, func(ctx context.Context) (io.WriteCloser, error) { return object.NewWriter(ctx), nil }, write)
}
